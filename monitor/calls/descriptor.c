/* Calls that close or replace descriptors, or the working directory, and fcntl. */
#include "abi/settings.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/owner.h"
#include "monitor/core/task.h"
#include "monitor/paths/held_file.h"

#include <fcntl.h>
#include <unistd.h>

static int64_t replace(const struct call *call, int32_t fd, bool closing)
{
    PIN(pin);
    const int64_t result = pin_replace(&pin, fd, fd, closing);
    return result < 0 ? result : AS_MONITOR_WAIT(call->number, call->arg[0], call->arg[1], call->arg[2]);
}

int64_t sys_close(const struct call *call)
{
    return int_arg(call, 0) < 0 ? -EBADF : replace(call, int_arg(call, 0), true);
}

int64_t sys_dup(const struct call *call)
{
    return int_arg(call, 1) < 0 ? pass(call) : replace(call, int_arg(call, 1), false);
}

int64_t sys_close_range(const struct call *call)
{
    const uint32_t first = int_arg(call, 0);
    const uint32_t last = int_arg(call, 1);
    const uint32_t flags = int_arg(call, 2);
    if (first > last || (flags & ~(CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC)) != 0)
        return -EINVAL;
    PIN(pin);
    int64_t result = 0;
    if (flags == 0) /* with either flag it closes nothing that another thread can be using */
        result =
            pin_replace(&pin, (int32_t)lesser(first, INT32_MAX), (int32_t)lesser(last, INT32_MAX), false);
    if (result == 0)
        result = AS_MONITOR_WAIT(SYS_close_range, first, last, flags);
    if (result == 0 && (flags & CLOSE_RANGE_UNSHARE) != 0)
        task_self()->files = task_new_files();
    return result;
}

/* This needs no rule, since each later call is checked by the directory's real name. */
int64_t sys_chdir(const struct call *call)
{
    HELD_FILE(folder);
    PIN(pin);
    const bool by_descriptor = paths_are_virtual() && call->number == SYS_chdir;
    int64_t result = by_descriptor ? held_load(&folder, AT_FDCWD, call->arg[0], 0) : 0;
    if (result == 0)
        result = pin_replace(&pin, AT_FDCWD, AT_FDCWD, false);
    return result < 0 ? result : by_descriptor ? AS_MONITOR(SYS_fchdir, folder.pin.fd) : pass(call);
}

/* For the commands that start or change the signals to a descriptor's owner. They take no pointer. */
static int64_t change_signals(const struct call *call, int64_t (*check)(int32_t fd))
{
    PIN(pin);
    int64_t result = int_arg(call, 0) < 0 ? -EBADF : pin_use(&pin, int_arg(call, 0));
    if (result == 0)
        result = check(pin.fd);
    return result < 0 ? result : AS_MONITOR(SYS_fcntl, pin.fd, call->arg[1], call->arg[2]);
}

/* None of the known commands replaces a descriptor or widens its mode. */
int64_t sys_fcntl(const struct call *call)
{
    const int32_t command = int_arg(call, 1);
    if (command == F_SETOWN)
        return owner_set(int_arg(call, 0), int_arg(call, 2));
    if (command == F_SETOWN_EX)
        return owner_set_typed(int_arg(call, 0), call->arg[2]);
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
