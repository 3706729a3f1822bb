/* A call on a range with a hole fails, but has its effect on code as on other memory. */
#include "tests/behaviour/support/behaviour.h"

enum { ALL = PROT_READ | PROT_WRITE | PROT_EXEC, RET = 0xc3 };

static void write_and_run(uint8_t *page)
{
    *(volatile uint8_t *)page = RET;
    ((void (*)(void))(uintptr_t)page)();
}

void behaviour(void)
{
    uint8_t *pages = map_pages(7, PROT_NONE);
    CHECK(munmap(pages + 3 * PAGE, PAGE) == 0);
    EXPECT_ERROR(mprotect(pages, 7 * PAGE, ALL), ENOMEM);
    write_and_run(pages + 2 * PAGE);

    CHECK(mprotect(pages + 4 * PAGE, PAGE, ALL) == 0);
    write_and_run(pages + 4 * PAGE);
    EXPECT_ERROR(madvise(pages, 7 * PAGE, MADV_DONTNEED), ENOMEM);
    EXPECT(pages[2 * PAGE] == 0 && pages[4 * PAGE] == 0);
    CHECK(munmap(pages, 7 * PAGE) == 0);
    EXPECT_ERROR(mmap(NULL, 0, PROT_READ, MAP_SHARED, 999, 0), EBADF);
}
