/*
 * Usage: interrupter [--clobbers] COMMAND...
 * Traces a command that runs interrupted_static. Between two `int3` it sends a signal when the thread reaches
 * an address, and it checks that the registers come through. A hardware breakpoint finds the moment, because
 * stepping would set the trap flag, for which the gate takes another way out.
 *
 * With --clobbers, what lies between may change the registers.
 *
 * At the first `int3`, %r12 is the address, %r13 the number of visits to let pass, and %r14 the signal.
 * After the second, %r12 says if the signal was sent.
 */
#include "tests/helpers/guard/stress.h"

#include <elf.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { VARIED_FLAGS = 0xcd5, DIRECTION_FLAG = 0x400, RESUME_FLAG = 0x10000, XSTATE_SIZE = 16384 };
enum { MXCSR_OFFSET = 24, XMM_OFFSET = 160, XMM_SIZE = 256, EXTENDED_OFFSET = 576 };

struct state {
    struct user_regs_struct registers;
    uint8_t xstate[XSTATE_SIZE];
};

static pid_t child;
static bool clobbers;
static struct state before, after;
static struct {
    bool open, sent;
    uint64_t address, skips;
    int signal;
} trial;

static uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state | UINT64_C(1) << 63; /* never an address of the monitor */
}

static void set_debug_register(size_t index, uint64_t value)
{
    REQUIRE(ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg) + index * sizeof value, value) ==
            0);
}

static void read_state(struct state *state)
{
    REQUIRE(ptrace(PTRACE_GETREGS, child, NULL, &state->registers) == 0);
    REQUIRE(ptrace(PTRACE_GETREGSET, child, NT_X86_XSTATE, &(struct iovec){state->xstate, XSTATE_SIZE}) == 0);
}

static void begin_trial(void)
{
    struct user_fpregs_struct vectors;
    REQUIRE(ptrace(PTRACE_GETFPREGS, child, NULL, &vectors) == 0);
    for (size_t i = 0; i < COUNT_OF(vectors.xmm_space); i++)
        vectors.xmm_space[i] = (uint32_t)(next_random() >> 24);
    REQUIRE(ptrace(PTRACE_SETFPREGS, child, NULL, &vectors) == 0);

    read_state(&before);
    struct user_regs_struct *registers = &before.registers;
    trial.address = registers->r12;
    trial.skips = registers->r13;
    trial.signal = (int)registers->r14;
    trial.sent = false;
    unsigned long long *spare[] = {&registers->rbx, &registers->rcx, &registers->rbp, &registers->r11,
                                   &registers->r12, &registers->r13, &registers->r14, &registers->r15};
    for (size_t i = 0; i < COUNT_OF(spare); i++)
        *spare[i] = next_random();
    registers->eflags = (registers->eflags & ~VARIED_FLAGS) | (next_random() >> 32 & VARIED_FLAGS);
    REQUIRE(ptrace(PTRACE_SETREGS, child, NULL, registers) == 0);
    set_debug_register(0, trial.address);
    set_debug_register(7, 1);
}

static bool same_bytes(size_t offset, size_t size)
{
    return memcmp(before.xstate + offset, after.xstate + offset, size) == 0;
}

static void compare_states(void)
{
    struct user_regs_struct wanted = before.registers;
    struct user_regs_struct *found = &after.registers;
    found->eflags &= ~RESUME_FLAG;
    wanted.rip = found->rip;
    wanted.rax = found->rax;
    if (found->rcx != wanted.rcx) { /* `syscall` changes these two, and XRSTOR neither */
        wanted.rcx = found->rip - 1;
        wanted.r11 = wanted.eflags | (found->r11 & RESUME_FLAG);
    }
    for (size_t i = 0; i < sizeof wanted / sizeof(uint64_t); i++) {
        uint64_t pair[2];
        memcpy(&pair[0], (const char *)found + i * sizeof *pair, sizeof *pair);
        memcpy(&pair[1], (const char *)&wanted + i * sizeof *pair, sizeof *pair);
        if (pair[0] != pair[1])
            fprintf(stderr, "after a signal at %#lx, word %zu of user_regs_struct is %#lx, not %#lx\n",
                    trial.address, i, pair[0], pair[1]);
        REQUIRE(pair[0] == pair[1]);
    }
    REQUIRE(same_bytes(MXCSR_OFFSET, sizeof(uint32_t)) && same_bytes(XMM_OFFSET, XMM_SIZE));
    REQUIRE(same_bytes(EXTENDED_OFFSET, XSTATE_SIZE - EXTENDED_OFFSET)); /* PKRU is among these */
}

static void end_trial(void)
{
    if (!trial.sent)
        set_debug_register(7, 0);
    read_state(&after);
    if (!clobbers)
        compare_states();
    struct user_regs_struct *found = &after.registers;
    found->r12 = trial.sent;
    found->eflags &= ~DIRECTION_FLAG;
    REQUIRE(ptrace(PTRACE_SETREGS, child, NULL, found) == 0);
}

static void on_trap(void)
{
    siginfo_t info;
    REQUIRE(ptrace(PTRACE_GETSIGINFO, child, NULL, &info) == 0);
    if (info.si_code == SI_KERNEL) {
        trial.open = !trial.open;
        trial.open ? begin_trial() : end_trial();
    } else if (info.si_code == TRAP_HWBKPT && trial.skips-- == 0) {
        set_debug_register(7, 0);
        REQUIRE(tgkill(child, child, trial.signal) == 0);
        trial.sent = true;
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    clobbers = strcmp(argv[1], "--clobbers") == 0;
    argv += clobbers;
    child = fork_child();
    if (child == 0) {
        REQUIRE(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        execv(argv[1], argv + 1);
        return 127;
    }
    int status = wait_for(child);
    REQUIRE(ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL) == 0);
    for (; WIFSTOPPED(status); status = wait_for(child)) {
        if (WSTOPSIG(status) == SIGTRAP)
            on_trap();
        REQUIRE(ptrace(PTRACE_CONT, child, NULL, WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status)) == 0);
    }
    if (status != 0)
        fprintf(stderr, "wait status %#x after signal %d at %#lx\n", status, trial.signal, trial.address);
    return status != 0;
}
