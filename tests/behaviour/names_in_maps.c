/* /proc/self/maps gives all code its file's name, inode and offset, and the program's code comes first. */
#include "tests/behaviour/support/behaviour.h"

#include <link.h>

struct line {
    uintptr_t start, end, offset, inode;
    char text[PATH_MAX + 128];
    const char *path;
};

/* The line that holds the address, or with 0 the first of code. */
static void find_line(const char *maps, uintptr_t address, struct line *line)
{
    FILE *file = fopen(maps, "re");
    CHECK(file != NULL && fcntl(fileno(file), F_GETFD) == FD_CLOEXEC);
    for (bool found = false; !found;) {
        char *rest;
        CHECK(fgets(line->text, sizeof line->text, file) != NULL);
        line->start = strtoul(line->text, &rest, 16);
        line->end = strtoul(rest + 1, &rest, 16);
        found = strncmp(rest, " r-xp ", 6) == 0 &&
                (address == 0 || (address >= line->start && address < line->end));
        line->offset = strtoul(rest + 6, &rest, 16);
        line->inode = strtoul(strchr(rest + 1, ' '), &rest, 10);
        line->path = rest + strspn(rest, " ");
        rest[strcspn(rest, "\n")] = '\0';
        found &= strcmp(line->path, "[vdso]") != 0; /* which may lie below a static program */
    }
    fclose(file);
}

static void expect_line(uintptr_t start, uintptr_t end, uintptr_t offset, const char *path)
{
    static struct line line;
    struct stat status = {0};
    char real[PATH_MAX];
    CHECK(realpath(path, real) != NULL && stat(real, &status) == 0);
    find_line(this_round % 2 ? "/proc/self/maps" : "/proc/thread-self/maps", start, &line);
    this_case = line.text;
    EXPECT(line.start == start && line.end == end && line.offset == offset);
    EXPECT(strcmp(line.path, real) == 0 && line.inode == status.st_ino && line.path - line.text == 73);
    this_case = NULL;
}

static int expect_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *path = object->dlpi_name[0] != '\0' ? object->dlpi_name : this_program;
    for (size_t i = 0; i < object->dlpi_phnum && path[0] == '/'; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0)
            expect_line(start & -(uintptr_t)PAGE, (start + segment->p_memsz + PAGE - 1) & -(uintptr_t)PAGE,
                        segment->p_offset & -(uintptr_t)PAGE, path);
    }
    return 0;
}

void behaviour(void)
{
    static const uint8_t bytes[2 * PAGE];
    struct line first;
    find_line("/proc/self/maps", 0, &first);
    EXPECT(strcmp(first.path, this_program) == 0);
    dl_iterate_phdr(expect_object, NULL);

    const int lowest = lowest_free_descriptor();
    EXPECT_EQUAL(open("/proc/self/maps", O_RDONLY), lowest);
    EXPECT(fcntl(lowest, F_GETFD) == 0 && close(lowest) == 0 && lowest_free_descriptor() == lowest);

    write_bytes("code", bytes, sizeof bytes, 0600);
    const int fd = open("code", O_RDONLY);
    void *copy = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, PAGE);
    expect_line((uintptr_t)copy, (uintptr_t)copy + PAGE, PAGE, "code");
    CHECK(munmap(copy, PAGE) == 0 && close(fd) == 0 && unlink("code") == 0);

    const int zeros = open("/dev/zero", O_RDONLY);
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, zeros, 0);
    EXPECT(page != MAP_FAILED && *page == 0 && munmap(page, PAGE) == 0 && close(zeros) == 0);
}
