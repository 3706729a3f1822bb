/* Keeps the signals of a descriptor inside the sandbox. */
#include "monitor/calls/owner.h"

#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/calls/inside.h"
#include "monitor/core/task.h"

#include <asm/ioctls.h>
#include <fcntl.h>

static int64_t inside_owner(struct f_owner_ex owner)
{
    return owner.pid <= 0               ? 0
           : owner.type == F_OWNER_PGRP ? inside_group(owner.pid)
                                        : inside_process(owner.pid);
}

/* A program that names its own group wants the signals itself, so the caller stands in for a shared group. */
static int64_t set(int32_t fd, struct f_owner_ex owner)
{
    if (!settings.signal_outside && owner.type == F_OWNER_PGRP && owner.pid != 0 &&
        owner.pid == settings.shared_group)
        owner = (struct f_owner_ex){F_OWNER_PID, task_self()->pid};
    int64_t result = AS_MONITOR(SYS_fcntl, fd, F_GETFD);
    if (result >= 0 && (uint32_t)owner.type <= F_OWNER_PGRP)
        result = inside_require(inside_owner(owner), "sending a descriptor's signals to", owner.pid);
    return result < 0 ? result : AS_MONITOR(SYS_fcntl, fd, F_SETOWN_EX, &owner);
}

int64_t owner_set(int32_t fd, int32_t who)
{
    if (who == INT32_MIN)
        return -EINVAL;
    return set(fd, who < 0 ? (struct f_owner_ex){F_OWNER_PGRP, -who} : (struct f_owner_ex){F_OWNER_PID, who});
}

int64_t owner_set_typed(int32_t fd, uint64_t address)
{
    struct f_owner_ex owner;
    return program_load(&owner, address, sizeof owner) ? set(fd, owner) : -EFAULT;
}

int64_t owner_require_inside(int32_t fd)
{
    struct f_owner_ex owner = {0};
    const int64_t result = settings.signal_outside ? 0 : AS_MONITOR(SYS_fcntl, fd, F_GETOWN_EX, &owner);
    if (result < 0 || settings.signal_outside)
        return result;
    if (owner.pid == 0) /* an owner in an outer pid namespace also reads as none */
        return AS_MONITOR(SYS_fcntl, fd, F_SETOWN_EX, &owner);
    return inside_require(inside_owner(owner), "sending a descriptor's signals to", owner.pid);
}

int64_t owner_before_async(int32_t fd)
{
    int64_t result = AS_MONITOR(SYS_fcntl, fd, F_GETFL);
    if (result < 0 || (result & O_ASYNC) != 0 || settings.signal_outside)
        return result < 0 ? result : 0;
    result = owner_require_inside(fd);

    /* The kernel would make a terminal's foreground group the owner, and that group may be outside. */
    struct f_owner_ex owner = {0};
    int32_t discipline = 0;
    if (result < 0 || AS_MONITOR(SYS_fcntl, fd, F_GETOWN_EX, &owner) < 0 || owner.pid != 0 ||
        AS_MONITOR(SYS_ioctl, fd, TIOCGETD, &discipline) < 0)
        return result;
    owner.type = F_OWNER_PGRP;
    if (AS_MONITOR(SYS_ioctl, fd, TIOCGPGRP, &owner.pid) < 0 || owner.pid == 0 || inside_owner(owner) < 0)
        owner = (struct f_owner_ex){F_OWNER_PID, task_self()->pid};
    return AS_MONITOR(SYS_fcntl, fd, F_SETOWN_EX, &owner);
}
