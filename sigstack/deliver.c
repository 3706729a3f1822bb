/* Holds the signals that arrive while a thread is inside the monitor, and delivers them on its way out, when
 * the saved registers are the program's again.
 *
 * The slots for held signals belong to one thread, but its own signal handler can fill one at any
 * instruction. So a slot counts as full while its si_signo is not 0, and that field is cleared last. */
#include "gate/call.h"
#include "gate/gate.h"
#include "gate/vector.h"
#include "sigstack/internal.h"

void hold(const siginfo_t *info)
{
    siginfo_t *slot = &signal_state()->held;
    if (is_reserved(info->si_signo)) {
        if (!domain_timer_tick(info))
            reserved_arrived(info);
    } else if (slot->si_signo == 0) {
        *slot = *info;
    } else {
        requeue(info);
    }
    thread_self()->interrupt = true;
}

bool take_slot(siginfo_t *slot, siginfo_t *info)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (slot->si_signo == 0)
        return false;
    *info = *slot;
    atomic_signal_fence(memory_order_seq_cst);
    slot->si_signo = 0;
    return true;
}

void requeue(const siginfo_t *info)
{
    AS_MONITOR(SYS_rt_tgsigqueueinfo, AS_MONITOR(SYS_getpid), AS_MONITOR(SYS_gettid), info->si_signo, info);
}

static uint64_t mask_in_force(const struct signal_state *state)
{
    return state->woken ? state->wait_mask : state->mask;
}

enum outcome { ENTERED, NOT_HANDLED, FRAME_FAILED };

/* `taken` says whether frame_take_vectors has been called, and is set if this calls it. */
static enum outcome try_deliver(const siginfo_t *info, bool forced, bool *taken)
{
    struct signal_state *state = signal_state();
    const int32_t number = info->si_signo;
    if ((mask_in_force(state) & SIGNAL_BIT(number)) != 0) {
        if (forced)
            action_die(info);
        requeue(info);
        return NOT_HANDLED;
    }
    if (!forced && !monitor_admits(info))
        return NOT_HANDLED;
    const struct action action = action_take(number);
    monitor_signalled(info);
    if (action.handler <= HANDLER_IGNORE) {
        if (forced || (action.handler == HANDLER_DEFAULT && is_always_caught(number)))
            action_die(info);
        if (action.handler == HANDLER_DEFAULT) /* it was changed after the signal came */
            requeue(info);
        return NOT_HANDLED;
    }

    if (!*taken)
        frame_take_vectors(NULL);
    *taken = true;
    const uint64_t saved = state->mask;
    state->mask = mask_in_force(state) | action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
    state->woken = false;
    state->call = NO_CALL_MADE;
    state->stale = true;
    sigstack_unblock();
    if (frame_push(info, &action, saved))
        return ENTERED;
    state->mask = saved;
    state->stale = true;
    return FRAME_FAILED;
}

const siginfo_t protection_fault = {.si_signo = SIGSEGV, .si_code = SI_KERNEL};

static void deliver_or_fault(const siginfo_t *info, bool forced, bool taken)
{
    const enum outcome outcome = try_deliver(info, forced, &taken);
    if (outcome == NOT_HANDLED && taken)
        vector_load(thread_self()->visible.xstate, vector_features(UINT64_MAX));
    if (outcome == FRAME_FAILED &&
        (info->si_signo == SIGSEGV || try_deliver(&protection_fault, true, &taken) != ENTERED))
        action_die(&protection_fault);
}

void deliver(const siginfo_t *info, bool forced)
{
    deliver_or_fault(info, forced, false);
}

/* Copying the kernel's XSAVE area spares two XRSTORs and an XSAVE. */
void deliver_landed(const siginfo_t *info, const void *xstate)
{
    frame_take_vectors(xstate);
    deliver_or_fault(info, false, true);
}

void sigstack_force(const siginfo_t *info)
{
    deliver(info, true);
}

void sigstack_finish(void)
{
    struct thread *thread = thread_self();
    struct signal_state *state = thread->signals;
    while (thread->interrupt || state->stale || state->woken) {
        thread->interrupt = false;
        siginfo_t info;
        /* The one slot is emptied first, because a delivery unblocks the signals that would need it. */
        if (take_slot(&state->held, &info) || take_reserved(~mask_in_force(state), &info)) {
            monitor_rewind(NO_SITE, false); /* the monitor may have pointed %rip at a copy */
            deliver(&info, false);
            thread->interrupt = true;
        } else {
            state->woken = false;
            sigstack_unblock();
        }
    }
    if (state->disturbed) {
        state->disturbed = false;
        restart_interrupted();
    }
    gate_clean(thread);
}
