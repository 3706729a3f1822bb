/* Code may jump straight to a `syscall`, past the instruction that rewriting replaced. */
#include "tests/behaviour/support/machine.h"

SITE(after_long, "", "mov $7, %esi");
SITE(after_short, "", "mov %edx, %esi");
SITE(after_one_byte, "", "xchg %eax, %ebx");

extern const char machine_return[];

static void enter_both_ways(const char *name, const struct site *site)
{
    this_case = name;
    struct machine start = machine_for_close();
    start.registers[RBX] = SYS_close;
    expect_clean_call(site, &start, -EBADF);

    struct site direct = {site->after_call - 2, machine_return, site->after_call};
    expect_clean_call(&direct, &start, -EBADF);

    /* The instruction after the call is a jump target too. */
    struct machine found = machine_run(&start, site->after_call);
    expect_same_machine(&found, &start);
}

void behaviour(void)
{
    enter_both_ways("after a long instruction", &after_long);
    enter_both_ways("after a short instruction", &after_short);
    enter_both_ways("after one byte", &after_one_byte);
}
