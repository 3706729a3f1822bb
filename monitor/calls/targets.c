/* Calls that name a process or a process group by its number, and change it. Landlock does not check these.
 *
 * The kernel also signals a whole group on behalf of one member, and asks no security module: when the member
 * uses the terminal from the background, and when the group becomes orphaned. So the sandbox's processes stay
 * out of the groups of others. */
#include "abi/settings.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/inside.h"
#include "monitor/core/task.h"
#include "monitor/reports/decision.h"

#include <linux/ioprio.h>
#include <sys/resource.h>

#define NO_SUCH_PID INT32_MAX

/* Argument `index` is the pid. One that is not in use is replaced by one that never can be, so that the
 * kernel still finds the call's other errors first. */
static int64_t change_process(const struct call *call, uint32_t index)
{
    const int32_t pid = int_arg(call, index);
    const int64_t result = pid > 0 ? inside_require(inside_process(pid), "a change to process", pid) : 0;
    struct call checked = *call;
    if (result == -ESRCH)
        checked.arg[index] = NO_SUCH_PID;
    return result == 0 || result == -ESRCH ? pass(&checked) : result;
}

int64_t sys_on_process(const struct call *call)
{
    return change_process(call, 0);
}

/* setpriority and ioprio_set. Each numbers its targets in the order process, group, user. */
int64_t sys_set_priority(const struct call *call)
{
    const int32_t group = call->number == SYS_setpriority ? PRIO_PGRP : IOPRIO_WHO_PGRP;
    if ((int_arg(call, 0) == group || int_arg(call, 0) == group + 1) && !settings.signal_outside)
        return refuse(EPERM, "it needs `signal_outside: true`", "a change to a group's priority");
    return change_process(call, 1);
}

/* An interactive shell goes back to the group that it started in. That is harmless if its parent is there
 * too, or is outside: only a parent in another group can orphan this one by exiting. */
static bool returns_to_parent(int32_t pid, int32_t group)
{
    const int32_t parent = pid == task_self()->pid ? (int32_t)AS_MONITOR(SYS_getppid) : task_self()->pid;
    return group == settings.shared_group &&
           (parent == 0 || inside_process(parent) == -EPERM || AS_MONITOR(SYS_getpgid, parent) == group);
}

/* The kernel itself lets only the caller and its children be moved. */
int64_t sys_setpgid(const struct call *call)
{
    const int32_t pid = int_arg(call, 0) != 0 ? int_arg(call, 0) : task_self()->pid;
    int32_t group = int_arg(call, 1);
    int64_t result = 0;
    if (group > 0 && group != pid && AS_MONITOR(SYS_getpgid, pid) != group && !returns_to_parent(pid, group))
        result = inside_require(inside_group(group), "joining process group", group);
    if (result == -ESRCH)
        group = NO_SUCH_PID;
    return result == 0 || result == -ESRCH ? AS_MONITOR(SYS_setpgid, pid, group) : result;
}
