/* A signal that interrupts plain code shows the handler every register, and gives them all back. */
#include "tests/behaviour/support/machine.h"

__asm__(".pushsection .text\nspin: jmp spin\nspun: jmp machine_return\n.popsection");
extern const char spin[], spun[];

static struct machine start;

static void end_spin(int number, siginfo_t *info, void *context)
{
    static const int order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
    count_signal(number, info, context);
    if (saved->gregs[REG_RIP] != (greg_t)spin) {
        alarm_in(1000);
        return;
    }
    for (size_t i = 0; i < COUNT(order); i++)
        EXPECT_EQUAL(saved->gregs[order[i]], start.registers[i]);
    EXPECT_EQUAL(saved->fpregs->mxcsr, start.legacy.mxcsr);
    EXPECT(memcmp(saved->fpregs->_xmm, start.legacy._xmm, sizeof start.legacy._xmm) == 0);

    /* The handler itself starts as the ABI says a function does. */
    EXPECT_EQUAL(__builtin_ia32_readeflags_u64() & DIRECTION_FLAG, 0);
    EXPECT_EQUAL(__builtin_ia32_stmxcsr(), 0x1f80);
    EXPECT_EQUAL((uintptr_t)__builtin_frame_address(0) % 16, 0);

    machine_scramble();
    EXPECT_ERROR(close(-1), EBADF);
    saved->gregs[REG_RIP] = (greg_t)spun;
}

void behaviour(void)
{
    on_signal(SIGALRM, end_spin, 0);
    start = machine_pattern();
    alarm_in(200);
    struct machine found = machine_run(&start, spin);
    expect_same_machine(&found, &start);
}
