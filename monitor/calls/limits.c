/* Resource limits. The monitor keeps the profile's ceilings, and shows the program its own values where the
 * kernel's have to differ. */
#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/inside.h"
#include "monitor/core/file_limit.h"
#include "monitor/reports/decision.h"

#include <sys/resource.h>

/* prlimit64 as the program sees it. Two limits never change: the mark of inside.h, and that on core dumps.
 * The command has set the latter to 1, the only value that also stops a dump to a pipe. */
static int64_t exchange(int32_t pid, uint32_t resource, const struct rlimit *wanted, struct rlimit *old)
{
    if (resource == RLIMIT_NOFILE && (pid <= 0 || inside_has_monitor(pid)))
        return file_limit_exchange(pid, wanted, old);
    const bool is_mark = resource == RLIMIT_LOCKS && settings.signal_mark != 0;
    const int64_t result =
        AS_MONITOR(SYS_prlimit64, pid, resource, resource == RLIMIT_CORE || is_mark ? NULL : wanted, old);
    if (is_mark && old->rlim_cur == settings.signal_mark)
        old->rlim_cur = old->rlim_max;
    if (resource == RLIMIT_CORE && old->rlim_max == 1)
        *old = (struct rlimit){0, 0};
    return result;
}

/* A dump is a file that no rule has allowed, and holds the registers of threads inside the monitor. So that
 * limit stays as it is, whatever capabilities there are. */
static int64_t set_limit(int32_t pid, uint32_t resource, struct rlimit wanted, struct rlimit *old)
{
    if (wanted.rlim_cur > wanted.rlim_max)
        return -EINVAL;
    if (resource == RLIMIT_CORE && wanted.rlim_max != 0)
        return -EPERM;
    if (resource < RESOURCE_COUNT && settings.rlimits[resource].rule[0] != '\0' &&
        wanted.rlim_max > settings.rlimits[resource].value)
        return refuse(EPERM, settings.rlimits[resource].rule, "raising resource limit %u past %lu", resource,
                      settings.rlimits[resource].value);
    const int64_t result = pid > 0 ? inside_require(inside_process(pid), "a change to process", pid) : 0;
    return result < 0 ? result : exchange(pid, resource, &wanted, old);
}

/* `wanted` and `old` are the program's pointers, and either may be 0. */
static int64_t exchange_limit(int32_t pid, uint32_t resource, uint64_t wanted, uint64_t old)
{
    struct rlimit limit = {0};
    if (wanted != 0 && !program_load(&limit, wanted, sizeof limit))
        return -EFAULT;
    const int64_t result =
        wanted != 0 ? set_limit(pid, resource, limit, &limit) : exchange(pid, resource, NULL, &limit);
    return result < 0 || old == 0 || program_store(old, &limit, sizeof limit) ? result : -EFAULT;
}

int64_t sys_getrlimit(const struct call *call)
{
    const int64_t result = exchange_limit(0, int_arg(call, 0), 0, call->arg[1]);
    return result == 0 && call->arg[1] == 0 ? -EFAULT : result;
}

int64_t sys_setrlimit(const struct call *call)
{
    return call->arg[1] == 0 ? -EFAULT : exchange_limit(0, int_arg(call, 0), call->arg[1], 0);
}

int64_t sys_prlimit64(const struct call *call)
{
    return exchange_limit(int_arg(call, 0), int_arg(call, 1), call->arg[2], call->arg[3]);
}
