/* Asks the kernel which processes are inside the sandbox. */
#include "monitor/calls/inside.h"

#include "abi/settings.h"
#include "monitor/core/call.h"
#include "monitor/reports/decision.h"

int64_t inside_process(int32_t pid)
{
    return settings.signal_outside ? 0 : AS_MONITOR(SYS_kill, pid, 0);
}

/* A process of the sandbox can join no group that was made outside, so one member inside is proof. */
int64_t inside_group(int32_t group)
{
    if (settings.signal_outside)
        return 0;
    if (group == settings.shared_group)
        return -EPERM;
    return group == 1 ? inside_process(1) : AS_MONITOR(SYS_kill, -group, 0); /* -1 means every process */
}

int64_t inside_require(int64_t result, const char *what, int32_t number)
{
    return result != -EPERM ? result
                            : refuse(EPERM, "it needs `signal_outside: true`", "%s %d", what, number);
}
