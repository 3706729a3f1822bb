/* Does the kernel's bookkeeping for the reserved signals: which are pending, for a thread or for the process,
 * and which thread takes one. The kernel cannot, because it never really blocks them.
 *
 * A signal from one thread to another of its process is only written down here, and the target is woken only
 * if it takes the signal. SIGSYS is never really sent to one thread: while one is pending there, the kernel
 * drops the SIGSYS of a trapped call, and the call is skipped. So SIGBUS wakes a thread for it, and between
 * processes it travels as a signal to the whole process, which has a queue of its own. A timer or a
 * descriptor that is to send it sends SIGBUS instead.
 *
 * Nothing here protects the monitor. The program can forge any of these messages, and gains a signal for
 * itself. */
#include "gate/call.h"
#include "sigstack/internal.h"

#include <errno.h>
#include <fcntl.h>

/* Values of si_code that no kernel uses. A forwarded signal has its own code added, and its thread in
 * si_errno. */
#define SI_WAKE (-1000)
#define SI_FORWARDED (-2000)
#define SI_LEAST SI_ASYNCNL

/* The signal of a timer has no room for more than the timer's id, so the low bits of that id say the rest. */
enum { TIMER_FOR_THREAD = 1, TIMER_FOR_SIGSYS = 2, TIMER_BITS = 3 };

static size_t index_of(int32_t number)
{
    return number == SIGSEGV ? 0 : number == SIGBUS ? 1 : 2;
}

void reserved_arrived(const siginfo_t *info)
{
    struct signal_state *state = signal_state();
    const bool stands_in = info->si_code == SI_TIMER
                               ? (info->si_timerid & TIMER_FOR_SIGSYS) != 0
                               : info->si_code == SI_SIGIO && !state->actions->io_is_sigbus;
    const int32_t number = info->si_signo == SIGBUS && stands_in ? SIGSYS : info->si_signo;
    siginfo_t *slot = &state->arrived[index_of(number)];
    if (slot->si_signo == 0 &&
        info->si_code != SI_WAKE) { /* a second one merges, as it would in the kernel */
        *slot = *info;
        slot->si_signo = number;
    }
    state->disturbed = true;
}

bool reserved_has_arrived(int32_t number)
{
    return is_reserved(number) && signal_state()->arrived[index_of(number)].si_signo != 0;
}

static bool takes(const struct signal_state *thread, int32_t number)
{
    return ((~thread->mask | thread->awaited) & SIGNAL_BIT(number)) != 0;
}

static void wake(const struct signal_state *thread, int32_t number)
{
    const siginfo_t info = {.si_signo = number == SIGSYS ? SIGBUS : number, .si_code = SI_WAKE};
    if (thread == signal_state())
        thread_self()->interrupt = true;
    else
        AS_MONITOR(SYS_rt_tgsigqueueinfo, thread->group->pid, thread->tid, info.si_signo, &info);
}

/* Makes a signal pending for one thread, or for the process if `target` is NULL. The caller holds the group's
 * lock. A thread that unblocks the signal at this moment writes its mask and then reads the set, and this
 * does the reverse, so one of the two sees the other. */
static void post(struct signal_state *target, const siginfo_t *info)
{
    struct signal_state *self = signal_state();
    struct pending *pending = target != NULL ? &target->pending : &self->group->pending;
    const int32_t number = info->si_signo;
    if (self->actions->action[number - 1].handler == HANDLER_IGNORE &&
        ((target != NULL ? target : self)->mask & SIGNAL_BIT(number)) == 0)
        return;
    if ((pending->set & SIGNAL_BIT(number)) == 0)
        pending->info[index_of(number)] = *info;
    pending->set |= SIGNAL_BIT(number);
    const struct signal_state *taker = target != NULL ? target : self;
    if (target == NULL && !takes(self, number))
        for (taker = self->group->threads; taker != NULL && !takes(taker, number);)
            taker = taker->next;
    if (taker != NULL && takes(taker, number))
        wake(taker, number);
}

int64_t sigstack_send(int32_t tid, const siginfo_t *info)
{
    struct thread_group *group = signal_state()->group;
    int64_t result = 0;
    lock(&group->lock);
    struct signal_state *target = group->threads;
    while (target != NULL && target->tid != tid)
        target = target->next;
    /* A thread that is not in the list is starting or ending, with all signals blocked, so it makes no
     * trapped call. */
    if (target != NULL)
        post(target, info);
    else
        result = AS_MONITOR(info->si_code == SI_TKILL ? SYS_tgkill : SYS_rt_tgsigqueueinfo, group->pid, tid,
                            info->si_signo, info);
    unlock(&group->lock);
    return result;
}

void sigstack_address(siginfo_t *info, int32_t tid)
{
    info->si_code = SI_FORWARDED + (info->si_code >= SI_LEAST ? info->si_code : SI_QUEUE);
    info->si_errno = tid;
}

/* The kernel counts ids upwards, so one of the next few has the wanted bits. */
int64_t sigstack_timer_create(int32_t clock, struct sigevent event)
{
    int32_t bits = event.sigev_notify == SIGEV_THREAD_ID ? TIMER_FOR_THREAD : 0;
    if (bits != 0 && event.sigev_signo == SIGSYS) {
        bits |= TIMER_FOR_SIGSYS;
        event.sigev_signo = SIGBUS;
    }
    for (int32_t timer = 0;; AS_MONITOR(SYS_timer_delete, timer)) {
        const int64_t result = AS_MONITOR(SYS_timer_create, clock, &event, &timer);
        if (result < 0 || (timer & TIMER_BITS) == bits)
            return result < 0 ? result : timer;
    }
}

int64_t sigstack_set_io_signal(int32_t fd, int32_t number)
{
    const int64_t result = AS_MONITOR(SYS_fcntl, fd, F_SETSIG, number == SIGSYS ? SIGBUS : number);
    if (result == 0 && (number == SIGSYS || number == SIGBUS))
        signal_state()->actions->io_is_sigbus = number == SIGBUS;
    return result;
}

int64_t sigstack_get_io_signal(int32_t fd)
{
    const int64_t result = AS_MONITOR(SYS_fcntl, fd, F_GETSIG);
    return result == SIGBUS && !signal_state()->actions->io_is_sigbus ? SIGSYS : result;
}

/* The kernel does not say whether a signal was for the thread or for the process, so its code has to. */
static void sort(siginfo_t *info)
{
    struct signal_state *self = signal_state();
    if (info->si_code < SI_FORWARDED && info->si_code >= SI_FORWARDED + SI_LEAST) {
        const int32_t tid = info->si_errno;
        info->si_code -= SI_FORWARDED;
        info->si_errno = 0;
        sigstack_send(tid, info);
        return;
    }
    const bool for_thread = info->si_code == SI_TIMER ? (info->si_timerid & TIMER_FOR_THREAD) != 0
                                                      : info->si_code == SI_TKILL || info->si_code > 0;
    lock(&self->group->lock);
    post(for_thread ? self : NULL, info);
    unlock(&self->group->lock);
}

uint64_t pending_reserved(void)
{
    struct signal_state *self = signal_state();
    siginfo_t info;
    for (size_t i = 0; i < RESERVED_COUNT; i++)
        if (take_slot(&self->arrived[i], &info))
            sort(&info);
    return self->pending.set | self->group->pending.set;
}

static bool take_from(struct pending *pending, uint64_t set, siginfo_t *info)
{
    set &= pending->set;
    if (set == 0)
        return false;
    const int32_t number = __builtin_ctzll(set) + 1;
    *info = pending->info[index_of(number)];
    pending->set &= ~SIGNAL_BIT(number);
    return true;
}

bool take_reserved(uint64_t set, siginfo_t *info)
{
    struct signal_state *self = signal_state();
    if ((pending_reserved() & set) == 0)
        return false;
    lock(&self->group->lock);
    const bool taken = take_from(&self->pending, set, info) || take_from(&self->group->pending, set, info);
    unlock(&self->group->lock);
    return taken;
}

void sigstack_join(int32_t pid, int32_t tid)
{
    struct signal_state *self = signal_state();
    if (pid == tid) {
        self->group = &self->own_group;
        self->own_group = (struct thread_group){.pid = pid};
    }
    struct thread_group *group = self->group;
    self->tid = tid;
    lock(&group->lock);
    self->link = &group->threads;
    self->next = group->threads;
    if (self->next != NULL)
        self->next->link = &self->next;
    group->threads = self;
    unlock(&group->lock);
}

/* This thread may be the one that was woken for a signal to the process, so those are posted anew. */
void sigstack_leave(void)
{
    struct signal_state *self = signal_state();
    siginfo_t info;
    self->mask = UINT64_MAX;
    pending_reserved();
    lock(&self->group->lock);
    *self->link = self->next;
    if (self->next != NULL)
        self->next->link = self->link;
    for (uint64_t set = RESERVED_SIGNALS; take_from(&self->group->pending, set, &info);
         set &= ~SIGNAL_BIT(info.si_signo))
        post(NULL, &info);
    unlock(&self->group->lock);
}
