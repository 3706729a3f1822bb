/* Code that is written, run until it is hot, and written again: the writer finds its own bytes. */
#include "tests/behaviour/support/behaviour.h"

enum { HOT = 20, NUMBER_OFFSET = 6 };

/* mov $-1, %edi; mov $NUMBER, %eax; syscall; ret */
static uint8_t code[] = {0xbf, 0xff, 0xff, 0xff, 0xff, 0xb8, 0, 0, 0, 0, 0x0f, 0x05, 0xc3};

static void expect_result(uint8_t *function, long result)
{
    for (int i = 0; i < HOT; i++)
        EXPECT_EQUAL(((long (*)(void))(uintptr_t)function)(), result);
}

static void generate(uint8_t *page, uint8_t number, long result)
{
    code[NUMBER_OFFSET] = number;
    memcpy(page, code, sizeof code);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    expect_result(page, result);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
    EXPECT(memcmp(page, code, sizeof code) == 0);
}

static void from_a_file(void)
{
    write_bytes("code", code, sizeof code, 0600);
    int fd = open("code", O_RDONLY);
    uint8_t *page = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    CHECK(page != MAP_FAILED && close(fd) == 0);
    expect_result(page, -EBADF);

    uint8_t on_disk[sizeof code];
    EXPECT(read_file("code", on_disk, sizeof code) == sizeof code && memcmp(on_disk, code, sizeof code) == 0);
    CHECK(munmap(page, PAGE) == 0);
}

void behaviour(void)
{
    uint8_t *page = map_pages(1, PROT_READ | PROT_WRITE);
    generate(page, SYS_close, -EBADF);
    generate(page, SYS_getpid, getpid());
    generate(page, SYS_fchdir, -EBADF);

    /* Unmapped while patched: the next mapping at this address must not be taken for it. */
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    expect_result(page, -EBADF);
    CHECK(munmap(page, PAGE) == 0);
    from_a_file();
}
