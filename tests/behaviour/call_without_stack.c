/* A call needs no stack: Go's are tiny, and musl's threads unmap theirs before they exit. */
#include "tests/behaviour/support/machine.h"

SITE(long_site, "", "mov $3, %eax");
SITE(short_site, "", "mov %eax, %eax");

static void call_with_stack(const char *name, uintptr_t stack)
{
    this_case = name;
    struct machine start = machine_for_close();
    start.registers[RSP] = stack;
    expect_clean_call(&long_site, &start, -EBADF);
    expect_clean_call(&short_site, &start, -EBADF);
}

void behaviour(void)
{
    char *pages = map_pages(3, PROT_NONE);
    char *middle = pages + PAGE;
    call_with_stack("no stack", 0);
    call_with_stack("a stack without access", (uintptr_t)middle);
    call_with_stack("a non-canonical stack", 0xdead000000000000);

    CHECK(mprotect(middle, PAGE, PROT_READ | PROT_WRITE) == 0);
    call_with_stack("a tiny, misaligned stack", (uintptr_t)middle + 11);
    call_with_stack("a stack that must stay untouched", (uintptr_t)middle + PAGE);
    static const char zeros[PAGE];
    EXPECT(memcmp(middle, zeros, PAGE) == 0);
    CHECK(munmap(pages, 3L * PAGE) == 0);
}
