/* Signals that find a thread in a domain, or on its way in or out: see gate/domain_switch.S for the windows.
 * A domain's registers go from the kernel's frame to the private part of the context, and nowhere else. */
#include "gate/domain_switch.h"
#include "gate/call.h"
#include "gate/gate.h"
#include "sigstack/internal.h"

#include <errno.h>

#define PLAIN_FLAGS 0x202

static void become_program(void)
{
    struct thread *thread = thread_self();
    thread->domain = 0;
    thread->domain_switch.disturbed = false;
    thread->visible.pkru = PKRU_PROGRAM;
    thread->interrupt = true; /* a signal may have been held while the domain ran */
}

/* Returns 0 if the call can be tried again, or the error that it ends with. */
static int64_t unstick(uint64_t handle)
{
    const uint32_t index = handle % DOMAIN_ENTRIES_MAX;
    if (index >= domain_entry_count || domain_entries[index].handle != handle)
        return -EINVAL;
    const uint32_t domain = domain_entries[index].domain;
    uint64_t *stack = &thread_self()->domain_switch.stacks[domain - 1];
    if (*stack == 0)
        *stack = monitor_domain_stack(domain);
    return *stack != 0 ? 0 : -ENOMEM;
}

/* Puts the thread back at the caller's jump, or with an error just after it. */
static void wind_back(struct registers *registers, int64_t error)
{
    registers->rip = registers->r11 - (error == 0 ? DOMAIN_JUMP_SIZE : 0);
    registers->rax = error;
    registers->rbx = registers->r12 = 0;
}

/* Completes a return from a domain, with no register of the domain's but the result. */
static void roll_forward(struct registers *registers)
{
    const struct domain_switch *domain_switch = &thread_self()->domain_switch;
    *registers = (struct registers){.rax = registers->rsi,
                                    .rsp = domain_switch->caller_rsp,
                                    .rbp = domain_switch->caller_rbp,
                                    .rip = domain_switch->caller_rip,
                                    .flags = PLAIN_FLAGS};
}

/* While a signal is held the others stay blocked, as they do inside the monitor, since there is one slot. */
static void unblock_inside(void)
{
    const struct signal_state *state = signal_state();
    const uint64_t real = (state->held.si_signo != 0 ? UINT64_MAX : state->mask) & ~RESERVED_SIGNALS;
    AS_MONITOR(SYS_rt_sigprocmask, SIG_SETMASK, &real, NULL, sizeof real);
}

/* No handler of the program's can run inside a domain, so an interrupted call is made again at once. */
static void serve_call(struct registers *registers)
{
    int64_t result = INTERRUPTED;
    while (result == INTERRUPTED) {
        thread_self()->interrupt = false;
        result = monitor_domain_call(registers);
    }
    registers->rax = result;
    registers->rip = registers->r11;
}

static _Noreturn void stay_inside(const struct frame *frame, bool asked)
{
    struct domain_switch *domain_switch = &thread_self()->domain_switch;
    struct registers *registers = &domain_switch->registers;
    /* Without `disturbed`, what is saved is from an earlier call, perhaps into another domain. */
    if (!domain_switch->disturbed ||
        !between(frame->context.registers.rip, domain_switch_resumed, domain_switch_end)) {
        *registers = frame->context.registers;
        domain_switch->cs = frame->context.cs;
    }
    domain_switch->disturbed = true;
    if (!asked)
        hold(&frame->info);
    unblock_inside(); /* the next signal may overwrite the frame */
    if (between(registers->rip, domain_switch_enter, domain_switch_entered))
        wind_back(registers, -EDEADLK);
    else if (asked)
        serve_call(registers);
    domain_switch_resume();
}

/* Each of these labels is a `hlt` that calls for the monitor. A forged fault does no harm there, since the
 * thread's next instruction would raise the real one. */
static bool asks_for_help(const struct frame *frame)
{
    const uint8_t *address = (const uint8_t *)frame->context.registers.rip;
    return frame->info.si_signo == SIGSEGV && frame->info.si_code == SI_KERNEL &&
           (address == domain_switch_stuck || address == domain_switch_owing ||
            address == domain_switch_syscall);
}

/* The program can forge a SIGSYS, so none may stand for a domain's call. A fault's frame could only show the
 * domain's registers, and to give up the call would leave its data half changed. */
static void require_no_fault(const siginfo_t *info)
{
    if (info->si_signo == SIGSYS && info->si_code > 0)
        monitor_tampered("a domain used the syscall instruction, and not lz_domain_syscall");
    if (is_fault(info))
        monitor_tampered("a fault inside a domain");
}

bool domain_switch_arrive(struct frame *frame)
{
    struct registers *registers = &frame->context.registers;
    const uint64_t found_at = registers->rip;
    const bool inside = thread_self()->domain != 0;
    const bool asked = asks_for_help(frame);
    if (inside && !asked)
        require_no_fault(&frame->info);

    if (between(found_at, inside ? domain_switch_leave : domain_switch_left, domain_switch_syscall))
        roll_forward(registers);
    else if (inside ? between(found_at, domain_switch_entered, domain_switch_inside)
                    : between(found_at, domain_switch_enter, domain_switch_entered))
        /* A program that steps through itself would be wound back for ever. */
        wind_back(registers, registers->flags & FLAG_TF ? -EPERM : asked ? unstick(registers->r10) : 0);
    else if (inside)
        stay_inside(frame, asked);
    else
        return true;
    become_program();
    if (is_fault(&frame->info) && (uint64_t)frame->info.si_addr == found_at)
        frame->info.si_addr = (void *)registers->rip;
    return !asked;
}
