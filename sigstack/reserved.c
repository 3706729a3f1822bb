/* Does the kernel's bookkeeping for the reserved signals: which are pending, for a thread or for the process,
 * and which thread takes one. The kernel cannot, because it never really blocks them.
 *
 * A signal from one thread to another of its process is only written down here, and the target is woken only
 * if it takes the signal. SIGSYS is never really sent to one thread: while one is pending there, the kernel
 * drops the SIGSYS of a trapped call, and the call is skipped. So SIGBUS wakes a thread for it, and between
 * processes it travels as a signal to the whole process, which has a queue of its own.
 *
 * Nothing here protects the monitor. The program can forge any of these messages, and gains a signal for
 * itself. */
#include "gate/call.h"
#include "sigstack/internal.h"

#include <errno.h>

/* Values of si_code that no kernel uses. A forwarded signal has its own code added, and its thread in
 * si_errno. */
#define SI_WAKE (-1000)
#define SI_FORWARDED (-2000)
#define SI_LEAST SI_ASYNCNL

static size_t index_of(int32_t number)
{
    return number == SIGSEGV ? 0 : number == SIGBUS ? 1 : 2;
}

void reserved_arrived(const siginfo_t *info)
{
    struct signal_state *state = signal_state();
    siginfo_t *slot = &state->arrived[index_of(info->si_signo)];
    if (slot->si_signo == 0 && info->si_code != SI_WAKE) /* a second one merges, as it would in the kernel */
        *slot = *info;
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

/* Given a thread's number, the kernel queues the signal for its process, and wakes that thread if it can. */
int64_t sigstack_forward(int32_t tid, siginfo_t info)
{
    info.si_code = SI_FORWARDED + (info.si_code >= SI_LEAST ? info.si_code : SI_QUEUE);
    info.si_errno = tid;
    return AS_MONITOR(SYS_rt_sigqueueinfo, tid, info.si_signo, &info);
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
    lock(&self->group->lock);
    post(info->si_code == SI_TKILL || info->si_code > 0 ? self : NULL, info);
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
