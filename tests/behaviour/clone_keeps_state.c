/* The child of a raw fork, clone or clone3 starts with every register of its parent. */
#include "tests/behaviour/support/machine.h"

#include <linux/sched.h>

SITE(site, "", "mov %rbx, %rax");

static void expect_copy(const char *name, long number, uintptr_t first, uintptr_t second, char *new_stack)
{
    this_case = name;
    struct machine start = machine_pattern();
    start.registers[RBX] = number;
    start.registers[RDI] = first;
    start.registers[RSI] = second;

    struct machine wanted = machine_run(&start, site.without_call);
    struct machine found = machine_run(&start, site.code);
    pid_t child = (pid_t)found.registers[RAX];
    wanted.registers[RAX] = child;
    wanted.registers[RCX] = (uintptr_t)site.after_call;
    wanted.registers[R11] = wanted.flags;
    if (child == 0 && new_stack)
        wanted.registers[RSP] = (uintptr_t)new_stack;
    expect_same_machine(&found, &wanted);
    if (child == 0)
        finish();
    EXPECT_EQUAL(wait_status(child), 0);
}

void behaviour(void)
{
    static char stack[PAGE];
    struct clone_args plain = {.exit_signal = SIGCHLD};
    struct clone_args with_stack = {.exit_signal = SIGCHLD, .stack = (uintptr_t)stack, .stack_size = PAGE};

    expect_copy("fork", SYS_fork, 0, 0, NULL);
    expect_copy("clone", SYS_clone, SIGCHLD, 0, NULL);
    expect_copy("clone that waits", SYS_clone, CLONE_VFORK | SIGCHLD, 0, NULL);
    expect_copy("clone with a stack", SYS_clone, SIGCHLD, (uintptr_t)stack + PAGE, stack + PAGE);
    expect_copy("clone3", SYS_clone3, (uintptr_t)&plain, sizeof plain, NULL);
    expect_copy("clone3 with a stack", SYS_clone3, (uintptr_t)&with_stack, sizeof plain, stack + PAGE);
}
