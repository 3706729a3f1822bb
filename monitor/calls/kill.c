/* The calls that send a signal, where Landlock has no signal scope and the monitor stands in for it. As under
 * Landlock, a process outside gives EPERM and no message, and a group's members inside still get the signal.
 *
 * A signal for another process goes through a pidfd, which is opened before the check. If the pid changes
 * hands meanwhile, the signal reaches nobody. A group is signalled one member at a time. */
#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/inside.h"
#include "monitor/calls/signals.h"
#include "monitor/core/pin.h"
#include "monitor/core/task.h"
#include "runtime/format.h"

#include <fcntl.h>

/* Older headers lack PIDFD_SIGNAL_THREAD and its kin, and PIDFD_SELF_THREAD. */
enum { PIDFD_TO_THREAD = 1, PIDFD_TO_PROCESS = 2, PIDFD_TO_GROUP = 4, PIDFD_OF_CALLER = -10000 };

struct signal {
    int32_t number;
    const siginfo_t *info; /* or NULL */
};

static int64_t send_to_self(const struct signal *signal)
{
    return AS_MONITOR(signal->info != NULL ? SYS_rt_sigqueueinfo : SYS_kill, task_self()->pid, signal->number,
                      signal->info);
}

/* Old kernels have no pidfd for a thread, but its folder in /proc serves as one. The signal is then the
 * process's, and the kernel offers it to that thread first. */
static int64_t send_to_other(int32_t pid, const void *data)
{
    const struct signal *signal = data;
    char path[32];
    PIN(target);
    format(path, sizeof path, "/proc/%d", pid);
    int64_t result = PIN_CREATE(&target, SYS_pidfd_open, pid);
    if (result < 0 && result != -ESRCH)
        result = open_own(&target, AT_FDCWD, path, (struct open_how){.flags = O_DIRECTORY});
    if (result < 0)
        return result == -ENOENT ? -ESRCH : result;
    result = inside_process(pid);
    return result < 0 ? result
                      : AS_MONITOR(SYS_pidfd_send_signal, target.fd, signal->number, signal->info, 0);
}

/* The caller comes last, since the signal may end it. */
static int64_t send_to_group(int32_t group, const struct signal *signal)
{
    const int64_t result = inside_each(group, send_to_other, signal);
    return AS_MONITOR(SYS_getpgid, 0) == group ? send_to_self(signal) : result;
}

static int64_t send_to_process(int32_t pid, const struct signal *signal)
{
    return pid == task_self()->pid ? send_to_self(signal) : pid <= 0 ? -ESRCH : send_to_other(pid, signal);
}

/* The kernel overwrites the number in the record, and pidfd_send_signal demands that it agree. */
static bool load_info(siginfo_t *info, uint64_t address, int32_t number)
{
    const bool loaded = program_load(info, address, sizeof *info);
    info->si_signo = number;
    return loaded;
}

int64_t sys_kill(const struct call *call)
{
    if (settings.signal_mark == 0)
        return pass(call);
    const int32_t pid = int_arg(call, 0);
    const struct signal signal = {int_arg(call, 1), NULL};
    if (pid > 0 || pid == INT32_MIN)
        return send_to_process(pid, &signal);
    if (pid != -1)
        return send_to_group(pid == 0 ? (int32_t)AS_MONITOR(SYS_getpgid, 0) : -pid, &signal);
    const int64_t result = inside_each(-1, send_to_other, &signal);
    return result == -EPERM ? 0 : result; /* as in the kernel */
}

/* tkill, tgkill and rt_tgsigqueueinfo. A call that names this process can reach no other. */
int64_t sys_kill_thread(const struct call *call)
{
    const int32_t own = task_self()->pid;
    const uint32_t first = call->number != SYS_tkill;
    const int32_t pid = first != 0 ? int_arg(call, 0) : own;
    const int32_t tid = int_arg(call, first);
    if (settings.signal_mark == 0 || tid <= 0 || pid <= 0 || (first != 0 && pid == own))
        return signals_send_to_thread(call);
    const bool found = AS_MONITOR(SYS_tgkill, pid, tid, 0) != -ESRCH;
    if (first == 0 && found)
        return signals_send_to_thread(&(struct call){SYS_tgkill, {own, tid, call->arg[1]}});

    siginfo_t info;
    const struct signal signal = {int_arg(call, first + 1),
                                  call->number == SYS_rt_tgsigqueueinfo ? &info : NULL};
    if (signal.info != NULL && !load_info(&info, call->arg[3], signal.number))
        return -EFAULT;
    return found || first == 0 ? send_to_other(tid, &signal) : -ESRCH;
}

int64_t sys_rt_sigqueueinfo(const struct call *call)
{
    if (settings.signal_mark == 0)
        return pass(call);
    siginfo_t info;
    const struct signal signal = {int_arg(call, 1), &info};
    return load_info(&info, call->arg[2], signal.number) ? send_to_process(int_arg(call, 0), &signal)
                                                         : -EFAULT;
}

/* True if the call would leave SIGSYS pending for one thread, which sigstack/reserved.c must prevent. The
 * pidfd of a thread has O_EXCL. */
static bool sends_sigsys_to_thread(const struct call *call)
{
    if (int_arg(call, 1) != SIGSYS || int_arg(call, 0) == PIDFD_OF_CALLER)
        return false;
    const int64_t flags = int_arg(call, 3) == 0 ? AS_MONITOR(SYS_fcntl, call->arg[0], F_GETFL) : 0;
    return int_arg(call, 3) == PIDFD_TO_THREAD || (flags > 0 && (flags & O_EXCL) != 0);
}

/* Signal 0 lets the kernel check the descriptor and the flags. A negative descriptor that passes names the
 * caller. */
int64_t sys_pidfd_send_signal(const struct call *call)
{
    const bool forwards = sends_sigsys_to_thread(call);
    if (settings.signal_mark == 0 && !forwards)
        return pass(call);
    const int32_t fd = int_arg(call, 0);
    siginfo_t info = {.si_signo = SIGSYS, .si_code = SI_TKILL};
    const struct signal signal = {int_arg(call, 1), call->arg[2] != 0 ? &info : NULL};
    PIN(target);
    int64_t result = fd >= 0 ? pin_use(&target, fd) : 0;
    if (result == 0)
        result = AS_MONITOR(SYS_pidfd_send_signal, fd, 0, NULL, call->arg[3]);
    if (result == 0 && signal.info != NULL && !program_load(&info, call->arg[2], sizeof info))
        result = -EFAULT;
    if (result == 0)
        result = fd >= 0 ? inside_pid_of(fd) : task_self()->pid;
    if (result <= 0) /* a process in an outer pid namespace has the pid 0 */
        return result < 0 ? result : -EPERM;
    const int32_t pid = (int32_t)result;
    if ((int_arg(call, 3) & PIDFD_TO_GROUP) != 0)
        return send_to_group(pid, &signal);
    if ((result = inside_process(pid)) < 0)
        return result;
    /* The kernel takes the other codes only from the target itself, which is then in the monitor. */
    if (!forwards || (signal.info != NULL && (info.si_code >= 0 || info.si_code == SI_TKILL)))
        return AS_MONITOR(SYS_pidfd_send_signal, fd, signal.number, signal.info, call->arg[3]);
    if (signal.info == NULL) {
        info.si_pid = task_self()->pid;
        info.si_uid = (uid_t)AS_MONITOR(SYS_getuid);
    }
    sigstack_address(&info, pid);
    return AS_MONITOR(SYS_pidfd_send_signal, fd, SIGSYS, &info, PIDFD_TO_PROCESS);
}
