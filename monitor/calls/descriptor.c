/* Calls that close or replace descriptors, or the working directory, and fcntl. */
#include "monitor/calls/clone.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/owner.h"
#include "monitor/core/task.h"
#include "monitor/paths/held_file.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* The last close of a socket can linger. A copy makes the monitor's close the last, which holds up nobody. */
static void copy_if_lingering(struct pin *copy, int32_t fd)
{
    struct linger linger = {0};
    socklen_t size = sizeof linger;
    if (!task_shares_files() || AS_MONITOR(SYS_getsockopt, fd, SOL_SOCKET, SO_LINGER, &linger, &size) < 0 ||
        linger.l_onoff == 0 || linger.l_linger == 0 || pin_use(copy, fd) < 0)
        return;
    pin_detach(copy);
    if (copy->kind != PIN_OWN)
        pin_drop(copy);
}

int64_t sys_close(const struct call *call)
{
    const int32_t fd = int_arg(call, 0);
    PIN(copy); /* it must end after `pin` */
    PIN(pin);
    copy_if_lingering(&copy, fd);
    const int64_t result = fd < 0 ? -EBADF : pin_replace(&pin, fd, fd, PIN_UNTIL_SIGNAL);
    return result == 0 ? AS_MONITOR_WAIT(SYS_close, fd) : result == -EBUSY ? -EBADF : result;
}

/* A number of the monitor's counts as closed. The source need not stay pinned, since dup is a free call. */
static bool is_programs(int32_t fd)
{
    PIN(pin);
    return pin_use(&pin, fd) == 0;
}

/* The kernel chooses between EINVAL and EBADF, for numbers that are equal if the program's are. */
static int64_t fail_dup(const struct call *call)
{
    return AS_MONITOR(call->number, -1, int_arg(call, 0) == int_arg(call, 1) ? -1 : -2, call->arg[2]);
}

/* dup2 and dup3. */
int64_t sys_dup(const struct call *call)
{
    const int32_t target = int_arg(call, 1);
    struct rlimit limit = {0};
    PIN(copy);
    PIN(pin);
    if (target < 0 || !is_programs(int_arg(call, 0)))
        return fail_dup(call);
    copy_if_lingering(&copy, target);
    int64_t result = pin_replace(&pin, target, target, PIN_UNTIL_SIGNAL);
    if (result == -EBUSY) {
        AS_MONITOR(SYS_getrlimit, RLIMIT_NOFILE, &limit);
        pin_drop(&pin);
        if ((uint64_t)target >= limit.rlim_cur)
            return fail_dup(call);
        result = pin_replace(&pin, target, target, PIN_FOR_OWN_TOO);
    }
    return result < 0 ? result : AS_MONITOR_WAIT(call->number, call->arg[0], target, call->arg[2]);
}

/* Closes the stretches between the monitor's own descriptors. */
static int64_t close_between(int32_t first, int32_t last)
{
    PIN(pin);
    int64_t result = pin_replace(&pin, first, last, PIN_UNTIL_SIGNAL);
    for (int64_t from = first, own = 0; result == 0 && from <= last; from = own + 1) {
        own = pins_first_own(from, last);
        result = own > from ? AS_MONITOR(SYS_close_range, from, own - 1, 0) : 0;
    }
    return result == -EBUSY ? 0 : result;
}

int64_t sys_close_range(const struct call *call)
{
    const uint32_t first = int_arg(call, 0);
    const uint32_t last = int_arg(call, 1);
    const uint32_t flags = int_arg(call, 2);
    if (first > last || (flags & ~(CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC)) != 0)
        return -EINVAL;
    const int64_t result = (flags & CLOSE_RANGE_UNSHARE) != 0 ? clone_unshare(CLONE_FILES) : 0;
    if (result < 0 || (flags & CLOSE_RANGE_CLOEXEC) != 0)
        return result < 0 ? result : AS_MONITOR(SYS_close_range, first, last, CLOSE_RANGE_CLOEXEC);
    return close_between((int32_t)lesser(first, INT32_MAX), (int32_t)lesser(last, INT32_MAX));
}

/* This needs no rule, since each later call is checked by the directory's real name. */
int64_t sys_chdir(const struct call *call)
{
    HELD_FILE(folder);
    PIN(pin);
    const bool by_descriptor = paths_are_virtual() && call->number == SYS_chdir;
    int64_t result = by_descriptor ? held_load(&folder, AT_FDCWD, call->arg[0], 0) : 0;
    if (result == 0)
        result = pin_replace(&pin, AT_FDCWD, AT_FDCWD, PIN_UNTIL_SIGNAL);
    if (result == 0 && call->number == SYS_fchdir)
        result = int_arg(call, 0) < 0 ? -EBADF : pin_use(&folder.pin, int_arg(call, 0));
    return result < 0 ? result : by_descriptor ? AS_MONITOR(SYS_fchdir, folder.pin.fd) : pass(call);
}

/* For the commands that start or change the signals to a descriptor's owner. They take no pointer. */
static int64_t change_signals(const struct call *call, int64_t (*check)(int32_t fd))
{
    PIN(pin);
    int64_t result = int_arg(call, 0) < 0 ? -EBADF : pin_use(&pin, int_arg(call, 0));
    if (result == 0)
        result = check(pin.fd);
    if (result >= 0 && int_arg(call, 1) == F_SETSIG)
        return sigstack_set_io_signal(pin.fd, int_arg(call, 2));
    return result < 0 ? result : AS_MONITOR(SYS_fcntl, pin.fd, call->arg[1], call->arg[2]);
}

/* None of the known commands replaces a descriptor or widens its mode. */
int64_t sys_fcntl(const struct call *call)
{
    const int32_t command = int_arg(call, 1);
    if (command == F_SETLK || command == F_SETLKW)
        pins_expect_locks();
    if (command == F_SETOWN)
        return owner_set(int_arg(call, 0), int_arg(call, 2));
    if (command == F_SETOWN_EX)
        return owner_set_typed(int_arg(call, 0), call->arg[2]);
    if (command == F_GETSIG)
        return sigstack_get_io_signal(int_arg(call, 0));
    if (command == F_SETFL && (call->arg[2] & O_ASYNC) != 0)
        return change_signals(call, owner_before_async);
    if (command == F_SETSIG || command == F_SETLEASE || command == F_NOTIFY)
        return change_signals(call, owner_require_inside);
    if ((command >= F_DUPFD && command <= F_GETOWN_EX) ||
        (command >= F_OFD_GETLK && command <= F_OFD_SETLKW) ||
        (command >= F_SETLEASE && command <= F_SET_FILE_RW_HINT))
        return pass(call);
    return AS_MONITOR(SYS_fcntl, call->arg[0], F_GETFD) < 0 ? -EBADF : -EINVAL;
}
