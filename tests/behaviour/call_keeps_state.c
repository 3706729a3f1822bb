/* A call changes RAX, RCX and R11, and leaves the other registers, the flags and the red zone alone. */
#include "tests/behaviour/support/machine.h"

SITE(close_site, "", "mov $3, %eax");
SITE(getpid_site, "", "mov $39, %eax");
SITE(any_site, "", "mov %rbx, %rax");

static void through_any_site(const char *name, struct machine start, long number, long result)
{
    this_case = name;
    start.registers[RBX] = number;
    expect_clean_call(&any_site, &start, result);
}

void behaviour(void)
{
    struct machine start = machine_for_close();
    this_case = "a mediated call";
    expect_clean_call(&close_site, &start, -EBADF);
    this_case = "a free call";
    expect_clean_call(&getpid_site, &start, getpid());

    through_any_site("a free call at a shared site", machine_pattern(), SYS_getpid, getpid());
    through_any_site("an unknown number", machine_pattern(), 1000, -ENOSYS);

    /* These two make the monitor do real work: it resolves a path, and it recovers from a fault. */
    start = machine_pattern();
    start.registers[RDI] = (uintptr_t) "../missing/file";
    through_any_site("a path call", start, SYS_chdir, -ENOENT);
    start.registers[RDI] = (uintptr_t)bad_address;
    through_any_site("a bad pointer", start, SYS_chdir, -EFAULT);
}
