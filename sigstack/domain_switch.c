/* Signals that find a thread in a domain, or on its way in or out: see gate/domain_switch.S for the windows.
 * A domain's registers go from the kernel's frame to the private part of the context, and nowhere else. */
#include "gate/domain_switch.h"
#include "gate/call.h"
#include "gate/gate.h"
#include "gate/vector.h"
#include "sigstack/internal.h"

#include <errno.h>

#define PLAIN_FLAGS 0x202

_Static_assert(offsetof(struct signal_state, mask) == SIGNALS_MASK &&
                   BLOCKABLE_FAULTS == (FAULT_SIGNALS & ~RESERVED_SIGNALS),
               "as domain_switch.S reads it");

static void become_program(void)
{
    struct thread *thread = thread_self();
    thread->domain = 0;
    thread->domain_switch.disturbed = false;
    thread->visible.pkru = thread->domain_switch.program_pkru;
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
    return *stack != 0 && (domain_entries[index].timed == 0 || domain_timer_start()) ? 0 : -ENOMEM;
}

/* Puts the thread back at the caller's jump, or with an error just after it. */
static void wind_back(struct registers *registers, int64_t error)
{
    registers->rip = registers->r11 - (error == 0 ? DOMAIN_JUMP_SIZE : 0);
    registers->rax = error;
    registers->rbx = registers->r12 = registers->r15 = 0;
}

/* Completes a return from a domain, with no register of the domain's but the result. */
static void roll_forward(struct registers *registers, int64_t result)
{
    const struct domain_switch *domain_switch = &thread_self()->domain_switch;
    if (thread_self()->domain != 0 && thread_is_confined()) {
        vector_reset();
        __asm__ volatile("fldcw %0; wrfsbase %1"
                         :
                         : "m"(domain_switch->caller_controls.x87), "r"(domain_switch->caller_fs));
    }
    if (thread_self()->domain != 0)
        __asm__ volatile("ldmxcsr %0" : : "m"(domain_switch->caller_controls.mxcsr));
    *registers = (struct registers){.rax = result,
                                    .rsp = domain_switch->caller_rsp,
                                    .rbp = domain_switch->caller_rbp,
                                    .rip = domain_switch->caller_rip,
                                    .flags = PLAIN_FLAGS};
}

/* A signal that was sent stays blocked, or it would come back at once from the queue. */
uint64_t domain_switch_open_faults(int32_t arrived)
{
    const uint64_t sent = arrived != 0 ? SIGNAL_BIT(arrived) : 0;
    return thread_self()->domain != 0 && thread_is_confined() ? BLOCKABLE_FAULTS & ~sent : 0;
}

/* While a signal is held the others stay blocked, as they do inside the monitor, since there is one slot. */
static void unblock_inside(int32_t arrived)
{
    const struct signal_state *state = signal_state();
    const uint64_t real = (state->held.si_signo != 0 ? UINT64_MAX : state->mask) &
                          ~(RESERVED_SIGNALS | domain_switch_open_faults(arrived));
    AS_MONITOR(SYS_rt_sigprocmask, SIG_SETMASK, &real, NULL, sizeof real);
}

/* No handler of the program's can run inside a domain, so an interrupted call is made again at once. Returns
 * 0, or the error that ends the call into the domain. */
static int32_t serve_call(struct registers *registers)
{
    struct thread *thread = thread_self();
    const uint32_t number = (uint32_t)registers->r11;
    if (thread_is_confined() && (number == SYS_exit || number == SYS_exit_group))
        return ECANCELED;
    int64_t result = INTERRUPTED;
    while (result == INTERRUPTED && !domain_timer_expired()) {
        thread->domain_switch.disturbed |= thread->interrupt;
        thread->interrupt = false;
        result = monitor_domain_call(registers);
        if (thread->interrupt)
            unblock_inside(0);
    }
    registers->r11 = result;
    return domain_timer_expired() ? ETIMEDOUT : 0;
}

/* The switch neither saves nor needs these three. Until now they hold what the monitor, or an earlier call
 * into another domain, has left there, and domain_switch_resume would park that where this domain can read
 * it. */
static void skip_to_answered(struct registers *registers)
{
    registers->rip = (uint64_t)domain_switch_answered;
    registers->rax = registers->rcx = registers->rdx = 0;
}

bool sigstack_domain_call(void)
{
    struct thread *thread = thread_self();
    struct registers *registers = &thread->domain_switch.registers;
    const int32_t error = serve_call(registers);
    if (error != 0) {
        monitor_domain_failed(error, NULL, 0);
        roll_forward(program_registers(), -error);
        thread->visible.cs = USER_CS;
        signal_state()->call = NO_CALL_MADE;
        become_program();
        return false;
    }
    registers->r12 = registers->rsp;
    skip_to_answered(registers);
    registers->flags = PLAIN_FLAGS;
    thread->domain_switch.cs = USER_CS;
    /* A signal sets `stale`, and so shows here even if it came just before `interrupt` was cleared. */
    thread->domain_switch.disturbed |= signal_state()->stale;
    gate_clean(thread);
    return true;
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
    if (between(registers->rip, domain_switch_enter, domain_switch_entered))
        wind_back(registers, -EDEADLK);
    else if (registers->rip == (uint64_t)domain_switch_entered)
        registers->rbp = 0; /* another thread of the domain could steer this one past the next instruction */
    else if (registers->rip == (uint64_t)domain_switch_masked)
        registers->rip++;
    else if (between(registers->rip, domain_switch_ask, domain_switch_asked))
        registers->rip = (uint64_t)domain_switch_ask;
    else if (between(registers->rip, domain_switch_answer, domain_switch_answered))
        skip_to_answered(registers);
    unblock_inside(asked ? 0 : frame->info.si_signo);
    domain_switch_resume();
}

/* Each of these labels is a `hlt` that calls for the monitor. A forged fault does no harm there, since the
 * thread's next instruction would raise the real one. */
static bool asks_for_help(const struct frame *frame)
{
    const uint8_t *address = (const uint8_t *)frame->context.registers.rip;
    return frame->info.si_signo == SIGSEGV && frame->info.si_code == SI_KERNEL &&
           (address == domain_switch_stuck || address == domain_switch_owing ||
            (address == domain_switch_masked && thread_self()->domain != 0));
}

/* Holds a signal that has found the thread in a domain. Returns 0, or the error that ends a confined domain's
 * call.
 *
 * The program can forge a SIGSYS, so none may stand for a domain's call. For a domain that is not confined, a
 * fault's frame could only show its registers, and to give up the call would leave its data half changed. */
static int32_t take_inside(const siginfo_t *info)
{
    const bool trapped = info->si_signo == SIGSYS && info->si_code > 0;
    if (!trapped && !is_fault(info)) {
        hold(info);
        return domain_timer_expired() ? ETIMEDOUT : 0;
    }
    if (!thread_is_confined())
        monitor_tampered(trapped ? "a domain used the syscall instruction, and not lz_domain_syscall"
                                 : "a fault inside a domain");
    return EFAULT;
}

bool domain_switch_arrive(struct frame *frame)
{
    struct registers *registers = &frame->context.registers;
    const uint64_t found_at = registers->rip;
    const bool inside = thread_self()->domain != 0;
    const bool asked = asks_for_help(frame);
    const int32_t error = inside && !asked ? take_inside(&frame->info) : 0;

    if (error != 0) {
        monitor_domain_failed(error, &frame->info, found_at);
        roll_forward(registers, -error);
    } else if (between(found_at, inside ? domain_switch_leave : domain_switch_left, domain_switch_syscall)) {
        roll_forward(registers, (int64_t)registers->rsi);
    } else if (inside) {
        stay_inside(frame, asked);
    } else if (between(found_at, domain_switch_enter, domain_switch_entered)) {
        /* A program that steps through itself would be wound back for ever. */
        wind_back(registers, registers->flags & FLAG_TF ? -EPERM : asked ? unstick(registers->r10) : 0);
    } else {
        return true;
    }
    become_program();
    frame->context.cs = USER_CS;
    if (is_fault(&frame->info) && (uint64_t)frame->info.si_addr == found_at)
        frame->info.si_addr = (void *)registers->rip;
    return !asked && !inside;
}
