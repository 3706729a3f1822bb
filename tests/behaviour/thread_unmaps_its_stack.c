/* A thread may unmap its own stack and then exit, as musl's detached threads do. */
#include "tests/behaviour/support/behaviour.h"

#include <linux/futex.h>
#include <sched.h>

enum { STACK_PAGES = 4 };

static int unmap_and_exit(void *stack)
{
    __asm__ volatile("mov $11, %%eax; syscall; mov %%eax, %%edi; mov $60, %%eax; syscall; ud2"
                     :
                     : "D"(stack), "S"((long)STACK_PAGES * PAGE)
                     : "rax", "rcx", "r11", "memory");
    __builtin_unreachable();
}

void behaviour(void)
{
    static _Atomic pid_t tid;
    char *stack = map_pages(STACK_PAGES, PROT_READ | PROT_WRITE);
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    CHECK(clone(unmap_and_exit, stack + STACK_PAGES * PAGE, flags, stack, &tid, NULL, &tid) > 0);
    for (pid_t seen; (seen = tid) != 0;)
        syscall(SYS_futex, &tid, FUTEX_WAIT, seen, NULL);
    EXPECT_ERROR(msync(stack, PAGE, MS_ASYNC), ENOMEM);
}
