/* A program that the monitor loaded looks, to itself, like one that the kernel loaded. */
#include "tests/behaviour/support/behaviour.h"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <time.h>

extern const Elf64_Ehdr __ehdr_start;
extern const char _start[];

static volatile char zeroed[3 * PAGE + 5];
static volatile int initialised = 42;

static void expect_file(const char *path, const char *bytes, size_t size)
{
    char found[256];
    this_case = path;
    EXPECT(read_file(path, found, sizeof found) == size && memcmp(found, bytes, size) == 0);
    this_case = NULL;
}

static void expect_auxiliary_vector(void)
{
    EXPECT_EQUAL(getauxval(AT_PHDR), (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
    EXPECT_EQUAL(getauxval(AT_PHNUM), __ehdr_start.e_phnum);
    EXPECT_EQUAL(getauxval(AT_ENTRY), _start);
    EXPECT_EQUAL(getauxval(AT_PAGESZ), PAGE);
    EXPECT_EQUAL(getauxval(AT_EUID), geteuid());
    EXPECT_EQUAL(getauxval(AT_SECURE), 0);
    EXPECT(strcmp((char *)getauxval(AT_PLATFORM), "x86_64") == 0);
    EXPECT(memcmp((char *)getauxval(AT_RANDOM), (char[16]){0}, 16) != 0);
    EXPECT(memcmp((char *)getauxval(AT_SYSINFO_EHDR), ELFMAG, SELFMAG) == 0);

    bool has_loader = false;
    for (size_t i = 0; i < __ehdr_start.e_phnum; i++)
        has_loader |= ((Elf64_Phdr *)getauxval(AT_PHDR))[i].p_type == PT_INTERP;
    char *loader = (char *)getauxval(AT_BASE);
    EXPECT(has_loader ? loader && memcmp(loader, ELFMAG, SELFMAG) == 0 : !loader);
}

static void expect_executable(const char *program)
{
    char path[64], start[4];
    snprintf(path, sizeof path, "/proc/%d/exe", getpid());
    EXPECT(link_reads("/proc/self/exe", program));
    EXPECT(link_reads("/proc/thread-self/exe", program));
    EXPECT(link_reads(path, program));
    EXPECT(readlink(path, start, sizeof start) == sizeof start && memcmp(start, program, sizeof start) == 0);

    struct stat opened = {0}, named;
    int fd = open("/proc/self/exe", O_RDONLY);
    EXPECT(fstat(fd, &opened) == 0 && stat(program, &named) == 0 && opened.st_ino == named.st_ino);
    close(fd);
}

static void expect_fresh_data(void)
{
    EXPECT_EQUAL(initialised, 42);
    for (size_t i = 0; i < sizeof zeroed; i++)
        CHECK(zeroed[i] == 0);
}

void behaviour_child(int argc, char **argv)
{
    CHECK(argc == 4);
    EXPECT(strcmp(argv[0], "any name") == 0 && argv[2][0] == '\0' && !argv[4]);
    EXPECT(strcmp(environ[0], "A=b") == 0 && strcmp(environ[1], "no equals sign") == 0 && !environ[2]);
    EXPECT_EQUAL((uintptr_t)(argv - 1) % 16, 0);
    EXPECT(strcmp((char *)getauxval(AT_EXECFN), "./a-link-with-a-long-name") == 0);

    static const char environment[] = "A=b\0no equals sign";
    expect_file("/proc/self/environ", environment, sizeof environment);
    expect_file("/proc/self/comm", "a-link-with-a-l\n", 16);
    static const char command[] = "any name\0child\0\0last";
    expect_file("/proc/self/cmdline", command, sizeof command);

    /* Servers set their title by overwriting the arguments. */
    argv[0][0] = 'A';
    expect_file("/proc/self/cmdline", "Any name\0child\0\0last", sizeof command);

    char program[PATH_MAX];
    CHECK(realpath("a-link-with-a-long-name", program));
    expect_executable(program);
    expect_auxiliary_vector();
    expect_fresh_data();
}

static void exec_self(void)
{
    EXPECT_OK(execute("./a-link-with-a-long-name", (const char *[]){"any name", "child", "", "last", NULL},
                      (const char *[]){"A=b", "no equals sign", NULL}));
}

void behaviour(void)
{
    char name[16];
    CHECK(prctl(PR_GET_NAME, name) == 0);
    EXPECT(strncmp(name, basename(this_program), sizeof name - 1) == 0);
    expect_executable(this_program);
    expect_auxiliary_vector();
    expect_fresh_data();
    EXPECT_OK(clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0}));

    CHECK(symlink(this_program, "a-link-with-a-long-name") == 0);
    if (this_round % 8 == 0)
        EXPECT_EQUAL(in_child(exec_self), 0);
    CHECK(unlink("a-link-with-a-long-name") == 0);
}
