/* The program's signal mask, which is virtual. While the program runs, the kernel's mask is the program's
 * less the reserved signals. Inside the monitor the two may differ, and `stale` then says so. */
#include "gate/call.h"
#include "gate/program.h"
#include "sigstack/internal.h"

#include <errno.h>

/* The kernel's mask changes only while no signal is held. So a held signal always arrived under the mask that
 * the program still has. */
int64_t mask_set(uint64_t mask)
{
    struct signal_state *state = signal_state();
    const uint64_t real = mask & ~RESERVED_SIGNALS;
    if (state->stale || real != (state->mask & ~RESERVED_SIGNALS)) {
        state->stale = false;
        if (AS_MONITOR_WAIT(SYS_rt_sigprocmask, SIG_SETMASK, &real, NULL, sizeof real) == INTERRUPTED) {
            state->stale = true;
            return INTERRUPTED;
        }
    }
    if (state->mask != (mask & ~UNBLOCKABLE))
        state->mask = mask & ~UNBLOCKABLE;
    if ((pending_reserved() & ~mask) != 0)
        thread_self()->interrupt = true;
    return 0;
}

void sigstack_unblock(void)
{
    mask_set(signal_state()->mask);
}

bool sigstack_block(void)
{
    static const uint64_t all = UINT64_MAX;
    signal_state()->stale = true;
    return AS_MONITOR_WAIT(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all) == 0 &&
           !thread_self()->interrupt;
}

int64_t sigstack_sigprocmask(int32_t how, uint64_t wanted, uint64_t old, uint64_t size)
{
    const uint64_t before = signal_state()->mask;
    uint64_t set;
    if (size != sizeof set)
        return -EINVAL;
    if (wanted != 0) {
        if (!program_load(&set, wanted, sizeof set))
            return -EFAULT;
        if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
            return -EINVAL;
        set &= ~UNBLOCKABLE;
        if (mask_set(how == SIG_BLOCK ? before | set : how == SIG_UNBLOCK ? before & ~set : set) < 0)
            return INTERRUPTED;
    }
    return old != 0 && !program_store(old, &before, sizeof before) ? -EFAULT : 0;
}

int64_t sigstack_sigpending(uint64_t set, uint64_t size)
{
    uint64_t pending = 0;
    const int64_t result = AS_MONITOR(SYS_rt_sigpending, &pending, size);
    if (result < 0)
        return result;
    pending = (pending | pending_reserved()) & signal_state()->mask;
    return program_store(set, &pending, size) ? 0 : -EFAULT;
}

/* The kernel is not asked for the reserved signals. One that arrives interrupts the wait, and is then
 * pending. */
int64_t sigstack_sigtimedwait(uint64_t set, uint64_t info, uint64_t timeout, uint64_t size)
{
    uint64_t wanted;
    siginfo_t found;
    if (size != sizeof wanted)
        return -EINVAL;
    if (!program_load(&wanted, set, sizeof wanted))
        return -EFAULT;
    uint64_t *real = checked_arguments();
    *real = wanted & ~RESERVED_SIGNALS;
    signal_state()->awaited = wanted;
    const int64_t result = (pending_reserved() & wanted) != 0
                               ? INTERRUPTED
                               : AS_PROGRAM(SYS_rt_sigtimedwait, real, info, timeout, size);
    signal_state()->awaited = 0;
    if ((result != INTERRUPTED && result != -EINTR) || !take_reserved(wanted, &found))
        return result;
    return info != 0 && !program_store(info, &found, sizeof found) ? -EFAULT : found.si_signo;
}

int64_t sigstack_wait_begin(uint64_t address, uint64_t size, uint64_t *real)
{
    struct signal_state *state = signal_state();
    if (size != sizeof *real)
        return -EINVAL;
    if (!program_load(&state->wait_mask, address, sizeof *real))
        return -EFAULT;
    state->wait_mask &= ~UNBLOCKABLE;
    *real = state->wait_mask & ~RESERVED_SIGNALS;
    if (thread_self()->interrupt)
        return INTERRUPTED;
    state->awaited = ~state->wait_mask;
    return (pending_reserved() & ~state->wait_mask) != 0 ? sigstack_wait_end(-EINTR) : 0;
}

int64_t sigstack_wait_end(int64_t result)
{
    signal_state()->awaited = 0;
    signal_state()->woken = result == -EINTR;
    return result;
}
