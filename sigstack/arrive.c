/* What happens to a signal once entry.S has sorted it by the thread's state. All signals are blocked on
 * entry, unless the program has forged the entry; nothing that protects the monitor relies on that. A frame
 * from the landing area comes here as a private copy, and may hold anything. */
#include "abi/settings.h"
#include "gate/call.h"
#include "gate/gate.h"
#include "gate/vector.h"
#include "sigstack/internal.h"

#include <linux/audit.h>

#define TRAPPED_BY_FILTER 1
#define TRAPPED_BY_DISPATCH 2

/* The program can send itself a SIGSYS that passes this test, and gets a system call judged like any other.
 */
static bool is_trapped_call(const struct frame *frame)
{
    const siginfo_t *info = &frame->info;
    return info->si_signo == SIGSYS &&
           (info->si_code == TRAPPED_BY_FILTER || info->si_code == TRAPPED_BY_DISPATCH) &&
           (uint64_t)info->si_call_addr == frame->context.registers.rip;
}

/* Saves the registers as the program is to see them. Returns false if it is not to see the signal at all. */
static bool save_registers(const struct frame *frame)
{
    struct visible *visible = &thread_self()->visible;
    const struct registers *found = &frame->context.registers;
    if (between(found->rip, gate_left, gate_end))
        return monitor_rewind(NO_SITE, false);
    visible->registers = *found;
    visible->cs = frame->context.cs;
    const bool stepping = frame->info.si_signo == SIGTRAP && frame->info.si_code == TRAP_TRACE;
    if (!between(found->rip, gate_entry, gate_entered))
        return monitor_rewind(NO_SITE, stepping);
    if (found->rip >= (uint64_t)gate_packed)
        visible->registers.rax = (uint32_t)__builtin_bswap64(found->rdx);
    visible->registers.rdx = found->r11;
    return monitor_rewind((uint32_t)(found->rcx >> 32), stepping);
}

static void accept_landed(const struct frame *frame)
{
    if (frame->info.si_signo < 1 || frame->info.si_signo > SIGNAL_COUNT)
        sigstack_forged();
    signal_state()->stale = true;
}

/* The kernel has reset the vector registers. Their values are in the landing area, and are the program's. */
static const void *landed_vectors(void)
{
    return (const void *)(thread_self()->frame + FRAME_XSTATE_OFFSET);
}

/* The frame is the program's or a domain's, whatever its %rip and PKRU say. */
void sigstack_from_program(struct frame *frame)
{
    struct signal_state *state = signal_state();
    const struct kernel_ucontext *context = &frame->context;
    accept_landed(frame);
    /* The usual signal goes straight to its handler, with a copy of the kernel's XSAVE area. Not so where a
     * hook would run in between, or where bytes that XSAVE skips could be left from the frame of a plugin or
     * a domain. */
    const bool direct = !is_always_caught(frame->info.si_signo) && !is_fault(&frame->info) &&
                        settings.hooks == NULL && settings.domains == NULL;
    if (!direct)
        vector_load(landed_vectors(), vector_features(UINT64_MAX));
    const bool real = domain_switch_arrive(frame);

    const uint64_t found_at = context->registers.rip;
    const struct fault fault = {context->error, context->trap, context->fault_address};
    const bool trapped = is_trapped_call(frame);
    siginfo_t *info = &frame->info;
    /* A thread that has not moved since it left the monitor has no call under way. */
    const struct registers *left = program_registers();
    const bool moved =
        left->rip != found_at || left->rax != context->registers.rax || left->rsp != context->registers.rsp;
    state->call = NO_CALL_MADE;
    state->resumed = false;
    if (!save_registers(frame) || !real)
        return;

    if (direct) {
        deliver_landed(info, landed_vectors());
    } else if (trapped && program_registers()->rip == found_at) {
        /* sigreturn sets the mask anyway, and need not be ready for a fault in a frame that was just written.
         */
        if (program_registers()->rax != SYS_rt_sigreturn || program_registers()->rsp != state->last_context)
            sigstack_unblock();
        monitor_trapped(info->si_arch == AUDIT_ARCH_X86_64);
    } else if (is_fault(info)) {
        if ((uint64_t)info->si_addr == found_at)
            info->si_addr = (void *)program_registers()->rip;
        if (monitor_faulted(info, &fault))
            return;
        state->fault = fault;
        deliver(info, true);
    } else {
        if (is_reserved(info->si_signo) && moved && program_registers()->rip == found_at)
            restart_inspect(info->si_signo);
        hold(info);
    }
}

/* Holds a signal that has interrupted the monitor. Returns the real mask to go on under. */
static uint64_t hold_inside(const siginfo_t *info)
{
    /* The program may have queued what looks like a fault. A real one comes again at once. */
    if (is_fault(info) && reserved_has_arrived(info->si_signo))
        monitor_tampered("a fault inside the monitor");
    hold(info);
    signal_state()->stale = true;
    return ~(RESERVED_SIGNALS | domain_switch_open_faults(info->si_signo));
}

/* The monitor was in a routine that runs under the program's PKRU. Returns that routine's result. */
int64_t sigstack_from_step_out(const struct frame *frame, uint32_t thread_state)
{
    accept_landed(frame);
    vector_load(landed_vectors(), vector_features(UINT64_MAX));
    const bool accessing = thread_state == THREAD_ACCESSING;
    if (!accessing)
        signal_state()->resumed = false;
    const bool faulted = accessing && is_fault(&frame->info) && is_reserved(frame->info.si_signo);
    const uint64_t mask = faulted ? frame->context.mask & ~RESERVED_SIGNALS : hold_inside(&frame->info);
    AS_MONITOR(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    if (accessing)
        return faulted ? 0 : INTERRUPTED;
    return gate_delegated_result(&frame->context.registers);
}

/* The frame is on the monitor's own stack, so the kernel can resume it. */
void sigstack_from_monitor(struct frame *frame)
{
    struct registers *registers = &frame->context.registers;
    /* Early 6.12 kernels on AMD leave this bit out, and sigreturn would then open every key. */
    *(uint64_t *)(frame->context.xstate + XSTATE_HEADER) |= machine.xfeatures & XFEATURE_PKRU;
    if (is_fault(&frame->info) || is_trapped_call(frame))
        monitor_faulted_inside(&frame->info, registers->rip, reserved_has_arrived(frame->info.si_signo));
    frame->context.mask = hold_inside(&frame->info);
    registers->rip = gate_after_interrupt(registers->rip, registers->rbx);
    signal_state()->resumed = true;
    gate_resume(frame);
}

/* A plugin that overflows the monitor's stack ends here too. The frame serves only the message. */
void sigstack_forged(void)
{
    const struct frame landed = *(const struct frame *)thread_self()->frame;
    if (landed.info.si_signo == SIGSEGV)
        monitor_faulted_inside(&landed.info, landed.context.registers.rip, false);
    monitor_tampered("a signal frame that the kernel did not put in its place");
}
