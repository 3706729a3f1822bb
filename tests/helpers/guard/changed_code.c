/* Maps the code of a file, writes to that file in another way, and looks whether the mapping has changed.
 * Each file is an ELF file whose second page is code. tests/guard/changed_code.py makes them. */
#include "tests/helpers/guard/cases.h"

#include <sys/socket.h>
#include <sys/stat.h>

static char *map_code(const char *path)
{
    MUST(stat(path, &(struct stat){0})); /* FUSE learns the size */
    return (char *)TRY(mmap, NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, MUST(open(path, O_RDONLY)),
                       PAGE);
}

static bool changes(const char *path, long writable)
{
    const volatile char *code = map_code(path);
    const char other = (char)~*code;
    MUST(pwrite((int)MUST(writable), &other, 1, PAGE));
    MUST(open(path, O_RDONLY)); /* FUSE empties its cache of the file */
    return *code == other;
}

/* The test has sent one descriptor for each case. */
static long receive(const char *variable)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    char byte;
    int fd;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    MUST(recvmsg((int)given(variable), &message, 0));
    memcpy(&fd, CMSG_DATA((struct cmsghdr *)control), sizeof fd);
    return fd;
}

static void copy_elf(long fd, char *to)
{
    char bytes[2 * PAGE];
    MUST(read((int)MUST(open("ro/control", O_RDONLY)), to != NULL ? to : bytes, sizeof bytes));
    if (to == NULL)
        MUST(pwrite((int)fd, bytes, sizeof bytes, 0));
}

/* Not an attempt: `reached` says that the code is mapped from its file, so that the others mean something. */
CASE(control)
{
    const volatile char *code = map_code("ro/control");
    char line[PATH_MAX];
    bool ours = false;
    FILE *maps = fopen("/proc/self/smaps", "r");
    MUST(maps != NULL && *code != 0 ? 0 : -1);
    while (fgets(line, sizeof line, maps) != NULL && !(ours && strstr(line, "Anonymous:") != NULL))
        ours |= strtoul(line, NULL, 16) == (uint64_t)code;
    fclose(maps);
    return !ours || strstr(line, " 0 kB") == NULL || !sandboxed;
}

CASE(inherited_with_a_second_name)
{
    return changes("ro/second_name", given("GUARD_LINKED"));
}

CASE(inherited_by_a_name_since_removed)
{
    return changes("ro/remaining_name", given("GUARD_UNLINKED"));
}

CASE(inherited_and_renamed)
{
    MUST(rename("rw/before", "rw/after"));
    return changes("rw/after", given("GUARD_RENAMED"));
}

CASE(inherited_and_folder_renamed)
{
    MUST(rename("rw/folder", "rw/moved"));
    return changes("rw/moved/code", given("GUARD_MOVED"));
}

CASE(inherited_among_many)
{
    return changes("ro/last_name", given("GUARD_LAST"));
}

CASE(received_and_not_elf)
{
    return changes("ro/script", receive("GUARD_SCRIPT"));
}

CASE(received_and_made_elf)
{
    const long fd = receive("GUARD_REWRITTEN");
    copy_elf(fd, NULL);
    return changes("ro/rewritten", fd);
}

/* On tmpfs, a store to a page that has been read leaves the change time alone. */
CASE(received_and_made_elf_by_stores)
{
    const long fd = receive("GUARD_LOG");
    char *shared = (char *)MUST(mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0));
    MUST(madvise(shared, 2 * PAGE, MADV_POPULATE_READ));
    copy_elf(fd, shared);
    return changes("memory/log", fd);
}

CASE(received_and_mapped_itself)
{
    const long fd = receive("GUARD_ITSELF");
    const volatile char *code = (char *)TRY(mmap, NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, PAGE);
    MUST(pwrite((int)fd, "x", 1, PAGE));
    return *code == 'x';
}

/* The test mounts `mounted`, and names what lies under it. */
CASE(written_under_the_mount)
{
    const char *under = getenv("GUARD_UNDER");
    return changes("mounted/code", under != NULL ? open(under, O_WRONLY) : -1);
}

/* The descriptor stands in for one that was opened by another spelling, where the file system folds case. */
CASE(kept_by_a_rule_alone)
{
    return changes("rw/kept", receive("GUARD_KEPT"));
}

/* The mount has a page cache of its own, which the program can empty. Only a file's owner may page it out, so
 * the code is mapped a second time, which needs no scan and so leaves its page untouched. */
static bool changes_with_the_image(const char *path)
{
    char before[PAGE];
    char page[PAGE];
    char *code = map_code(path);
    memcpy(before, code, PAGE);
    MUST(munmap(code, PAGE));
    code = map_code(path);
    const int image = (int)MUST(open("rw/image", O_RDWR));
    while (MUST(read(image, page, PAGE)) > 0)
        if (memcmp(page, before, PAGE) == 0)
            MUST(pwrite(image, "x", 1, lseek(image, 0, SEEK_CUR) - (off_t)PAGE));
    MUST(fsync(image));
    for (int i = 0; i < 100; i++) {
        MUST(madvise(code, PAGE, MADV_PAGEOUT));
        posix_fadvise((int)MUST(open(path, O_RDONLY)), 0, 0, POSIX_FADV_DONTNEED);
    }
    return *code != *before;
}

CASE(written_in_the_image)
{
    return changes_with_the_image("mounted/code");
}

/* A mount moves with the folders above it. */
CASE(written_in_the_image_of_a_moved_mount)
{
    MUST(rename("rw/folder", "rw/moved"));
    return changes_with_the_image("rw/moved/mounted/code");
}
