/* Each mode takes the path that its name says. Without this, the other tests could all be running trapped. */
#include "tests/behaviour/support/machine.h"

#include <sys/auxv.h>

SITE(mediated, "", "mov $3, %eax");
SITE(unmediated, "", "mov $39, %eax");

static bool was_patched(const struct site *site, uint8_t number)
{
    const uint8_t original[] = {0xb8, number, 0, 0, 0, 0x0f, 0x05};
    return memcmp(site->code, original, sizeof original) != 0;
}

static bool is_above_monitor(uintptr_t address)
{
    uintptr_t gs = 0;
    __asm__("rdgsbase %0" : "=r"(gs));
    return address > gs;
}

void behaviour(void)
{
    if (this_round == 0)
        EXPECT(!was_patched(&mediated, SYS_close) && !was_patched(&unmediated, SYS_getpid));

    struct machine start = machine_for_close();
    expect_clean_call(&mediated, &start, -EBADF);
    expect_clean_call(&unmediated, &start, getpid());

    if (this_round == ROUNDS / 2) {
        bool intercepted = strcmp(this_mode, "intercepted") == 0;
        bool rewritten = strcmp(this_mode, "rewritten") == 0;
        EXPECT_EQUAL(was_patched(&mediated, SYS_close), rewritten || intercepted);
        /* Without inclusive dispatch, free calls from the other side of the monitor than libc's trap too. */
        if (intercepted || getauxval(AT_BASE) == 0 ||
            is_above_monitor((uintptr_t)unmediated.code) == is_above_monitor(getauxval(AT_BASE)))
            EXPECT_EQUAL(was_patched(&unmediated, SYS_getpid), intercepted);
    }
}
