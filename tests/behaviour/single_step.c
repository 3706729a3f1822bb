/* With the trap flag set, a program steps through its own instructions and no others. */
#include "tests/behaviour/support/behaviour.h"
#include "tests/behaviour/support/objects.h"

__asm__(".pushsection .text\n.type stepped_close, @function\nstepped_close: .cfi_startproc\n"
        "pushf\norl $0x100, (%rsp)\npopf\n"
        "mov $-1, %edi\nmov $3, %eax\nsyscall\nnop\nnop\n"
        "after_nops: pushf\nandl $~0x100, (%rsp)\npopf\nret\n"
        ".cfi_endproc\n.size stepped_close, . - stepped_close\n.popsection");
long stepped_close(void);
extern const char after_nops[];

static atomic_int steps_after_call;

static void step(int number, siginfo_t *info, void *context)
{
    greg_t address = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    CHECK(number == SIGTRAP && is_own_code(address) && is_own_code((uintptr_t)info->si_addr));
    if (address == (greg_t)after_nops)
        steps_after_call++;
}

void behaviour(void)
{
    on_signal(SIGTRAP, step, 0);
    EXPECT_EQUAL(stepped_close(), -EBADF);
    EXPECT_EQUAL(steps_after_call, this_round + 1);
}
