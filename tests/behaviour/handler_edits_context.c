/* What a handler writes into its frame is what the program resumes with. */
#include "tests/behaviour/support/machine.h"

__asm__(".pushsection .text\nillegal: ud2\nskipped: jmp machine_return\n.popsection");
extern const char illegal[], skipped[];

SITE(tgkill_site, "", "mov $234, %eax");

enum { CARRY_FLAG = 1, ROUND_TOWARDS_ZERO = 0x6000, NEW_VALUE = 0x5a5a };

static void edit(int number, siginfo_t *info, void *context)
{
    ucontext_t *frame = context;
    greg_t *registers = frame->uc_mcontext.gregs;
    count_signal(number, info, context);
    EXPECT_EQUAL(registers[REG_RIP], number == SIGILL ? illegal : tgkill_site.after_call);
    if (number != SIGILL)
        EXPECT_EQUAL(registers[REG_RAX], 0);

    registers[REG_RIP] = (greg_t)skipped;
    registers[REG_RAX] = registers[REG_RCX] = registers[REG_R11] = registers[REG_R15] = NEW_VALUE;
    registers[REG_RSP] -= 64;
    registers[REG_EFL] ^= CARRY_FLAG | DIRECTION_FLAG;
    frame->uc_mcontext.fpregs->mxcsr ^= ROUND_TOWARDS_ZERO;
    frame->uc_mcontext.fpregs->_xmm[5].element[0] = NEW_VALUE;
    sigaddset(&frame->uc_sigmask, SIGHUP);
    sigaddset(&frame->uc_sigmask, SIGSYS);
}

static void expect_edits(const char *name, struct machine state, const void *code)
{
    this_case = name;
    struct machine found = machine_run(&state, code);
    state.registers[RAX] = state.registers[RCX] = state.registers[R11] = state.registers[R15] = NEW_VALUE;
    state.registers[RSP] -= 64;
    state.flags ^= CARRY_FLAG | DIRECTION_FLAG;
    state.legacy.mxcsr ^= ROUND_TOWARDS_ZERO;
    state.legacy._xmm[5].element[0] = NEW_VALUE;
    if (__builtin_cpu_supports("avx"))
        memcpy(state.vectors[5], &state.legacy._xmm[5], XMM_BYTES);
    expect_same_machine(&found, &state);

    EXPECT(is_blocked(SIGHUP) && is_blocked(SIGSYS));
    unblock(SIGHUP);
    unblock(SIGSYS);
}

void behaviour(void)
{
    on_signal(SIGILL, edit, 0);
    expect_edits("at a fault", machine_pattern(), illegal);

    on_signal(SIGUSR1, edit, 0);
    struct machine start = machine_pattern();
    start.registers[RDI] = start.registers[RSI] = getpid();
    start.registers[RDX] = SIGUSR1;
    expect_edits("after a call", start, tgkill_site.code);
}
