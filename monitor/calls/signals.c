/* The system calls for signals, which sigstack/ emulates, and the calls that wait under a temporary mask. The
 * kernel gets a copy of that mask without the reserved signals, which the program cannot change. */
#include "monitor/calls/signals.h"

#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/core/task.h"
#include "monitor/reports/decision.h"

#define KERNEL_SIGINFO_SIZE 48 /* the part of a siginfo_t that the kernel keeps */

int64_t sys_rt_sigaction(const struct call *call)
{
    return sigstack_sigaction(int_arg(call, 0), call->arg[1], call->arg[2], call->arg[3]);
}

int64_t sys_rt_sigprocmask(const struct call *call)
{
    return sigstack_sigprocmask(int_arg(call, 0), call->arg[1], call->arg[2], call->arg[3]);
}

int64_t sys_rt_sigreturn(const struct call *call)
{
    (void)call;
    return sigstack_sigreturn();
}

int64_t sys_rt_sigpending(const struct call *call)
{
    return sigstack_sigpending(call->arg[0], call->arg[1]);
}

int64_t sys_rt_sigtimedwait(const struct call *call)
{
    return sigstack_sigtimedwait(call->arg[0], call->arg[1], call->arg[2], call->arg[3]);
}

int64_t sys_sigaltstack(const struct call *call)
{
    return sigstack_sigaltstack(call->arg[0], call->arg[1]);
}

/* tkill, tgkill and rt_tgsigqueueinfo. What the kernel would refuse is left to it, for its own error. */
int64_t signals_send_to_thread(const struct call *call)
{
    const uint32_t first = call->number != SYS_tkill;
    const int32_t pid = first != 0 ? int_arg(call, 0) : 0;
    const int32_t tid = int_arg(call, first);
    const int32_t number = int_arg(call, first + 1);
    if (!is_reserved(number) || tid <= 0 || (first != 0 && pid <= 0))
        return pass(call);
    const struct task *self = task_self();
    siginfo_t info = {.si_code = SI_TKILL};
    if (call->number != SYS_rt_tgsigqueueinfo) {
        info.si_pid = self->pid;
        info.si_uid = (uid_t)AS_MONITOR(SYS_getuid);
    } else if (!program_load(&info, call->arg[3], KERNEL_SIGINFO_SIZE) ||
               (tid != self->tid && (info.si_code >= 0 || info.si_code == SI_TKILL))) {
        return pass(call);
    }
    info.si_signo = number;
    int64_t result = pid == 0 || pid == self->pid ? sigstack_send(tid, &info) : -ESRCH;
    if (result != -ESRCH || pid == self->pid)
        return result;
    if (number != SIGSYS)
        return pass(call);
    result = pid != 0 ? AS_MONITOR(SYS_tgkill, pid, tid, 0) : 0;
    /* Given a thread's number, the kernel queues the signal for its process, and wakes that thread if it can.
     */
    sigstack_address(&info, tid);
    return result < 0 ? result : AS_MONITOR(SYS_rt_sigqueueinfo, tid, number, &info);
}

int64_t sys_timer_create(const struct call *call)
{
    struct sigevent event;
    if (call->arg[1] == 0 || !program_load(&event, call->arg[1], sizeof event) ||
        !is_reserved(event.sigev_signo))
        return pass(call);
    const int32_t timer = (int32_t)sigstack_timer_create(int_arg(call, 0), event);
    if (timer < 0 || program_store(call->arg[2], &timer, sizeof timer))
        return timer < 0 ? timer : 0;
    AS_MONITOR(SYS_timer_delete, timer);
    return -EFAULT;
}

/* pselect6 takes its mask and the mask's size through one more pointer. */
struct mask_argument {
    uint64_t address, size;
};

struct checked {
    uint64_t mask;
    struct mask_argument argument;
};

/* Argument `index` becomes `replacement`, which leads to the checked mask. */
static int64_t wait_under(const struct call *call, struct mask_argument mask, size_t index,
                          const void *replacement)
{
    struct checked *checked = checked_arguments();
    struct call changed = *call;
    changed.arg[index] = mask.address != 0 ? (uint64_t)replacement : 0;
    if (mask.address == 0)
        return pass(&changed);
    if (thread_self()->domain != 0) /* a handler would run for a signal that the program has blocked */
        return refuse(EPERM, "only the program can choose one", "a signal mask in a domain's call");
    checked->argument = (struct mask_argument){(uint64_t)&checked->mask, sizeof checked->mask};
    const int64_t result = sigstack_wait_begin(mask.address, mask.size, &checked->mask);
    return result < 0 ? result : sigstack_wait_end(pass(&changed));
}

static int64_t wait_under_argument(const struct call *call, size_t index)
{
    const struct checked *checked = checked_arguments();
    return wait_under(call, (struct mask_argument){call->arg[index], call->arg[index + 1]}, index,
                      &checked->mask);
}

int64_t sys_rt_sigsuspend(const struct call *call)
{
    return wait_under_argument(call, 0);
}

int64_t sys_ppoll(const struct call *call)
{
    return wait_under_argument(call, 3);
}

int64_t sys_epoll_pwait(const struct call *call)
{
    return wait_under_argument(call, 4);
}

int64_t sys_pselect6(const struct call *call)
{
    const struct checked *checked = checked_arguments();
    struct mask_argument mask = {0};
    if (call->arg[5] != 0 && !program_load(&mask, call->arg[5], sizeof mask))
        return -EFAULT;
    return wait_under(call, mask, 5, &checked->argument);
}
