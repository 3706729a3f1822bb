/* Calls that change the caller's own settings. Only the options listed here pass. Any other gets the error of
 * a kernel that does not have it, so that a new option is never allowed unread. */
#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/mdwe.h"
#include "monitor/calls/seccomp.h"
#include "monitor/core/space.h"
#include "monitor/plugins/tsc.h"
#include "monitor/reports/decision.h"

#include <asm/prctl.h>
#include <linux/prctl.h>
#include <sys/personality.h>

#define PRCTL_SET_MEMORY_MERGE 67
#define PRCTL_GET_MEMORY_MERGE 68
#define PRCTL_GET_AUXV 0x41555856

int64_t sys_prctl(const struct call *call)
{
    switch (int_arg(call, 0)) {
    /* These only report. */
    case PR_GET_PDEATHSIG:
    case PR_GET_DUMPABLE:
    case PR_GET_KEEPCAPS:
    case PR_GET_TIMING:
    case PR_GET_NAME:
    case PR_CAPBSET_READ:
    case PR_GET_SECUREBITS:
    case PR_GET_TIMERSLACK:
    case PR_MCE_KILL_GET:
    case PR_GET_CHILD_SUBREAPER:
    case PR_GET_NO_NEW_PRIVS:
    case PR_GET_TID_ADDRESS:
    case PR_GET_THP_DISABLE:
    case PR_GET_SPECULATION_CTRL:
    case PRCTL_GET_MEMORY_MERGE:
    case PRCTL_GET_AUXV:
    /* Under no_new_privs these can only keep or drop the capabilities that the profile gave. */
    case PR_SET_KEEPCAPS:
    case PR_CAPBSET_DROP:
    case PR_SET_SECUREBITS:
    case PR_CAP_AMBIENT:
    case PR_SET_NO_NEW_PRIVS:
    /* No process in the sandbox can use what these open up, and core dumps stay off. */
    case PR_SET_DUMPABLE:
    case PR_SET_PTRACER:
    /* These set names, scheduling, paging, and signals to the caller. */
    case PR_SET_NAME:
    case PR_SET_PDEATHSIG:
    case PR_SET_CHILD_SUBREAPER:
    case PR_SET_TIMING:
    case PR_SET_TIMERSLACK:
    case PR_MCE_KILL:
    case PR_SET_THP_DISABLE:
    case PR_SET_SPECULATION_CTRL:
    case PRCTL_SET_MEMORY_MERGE:
    case PR_TASK_PERF_EVENTS_DISABLE:
    case PR_TASK_PERF_EVENTS_ENABLE:
        return pass(call);
    case PR_GET_TSC:
    case PR_SET_TSC:
        return tsc_prctl(call);
    case PR_GET_SECCOMP:
    case PR_SET_SECCOMP:
        return seccomp_prctl(call);
    case PRCTL_GET_MDWE:
    case PRCTL_SET_MDWE:
        return mdwe_prctl(call);
    case PR_SET_VMA:
        return space_overlaps(call->arg[2], call->arg[3]) ? -EINVAL : pass(call);
    case PR_SET_MM:
        return refuse(EPERM, "it would show any memory through /proc", "PR_SET_MM");
    default: /* among them the selector */
        return -EINVAL;
    }
}

int64_t sys_arch_prctl(const struct call *call)
{
    static const uint64_t no_base;
    switch (int_arg(call, 0)) {
    case ARCH_SET_FS: /* the monitor does not trust %fs, and does not use CPUID */
    case ARCH_GET_FS:
    case ARCH_SET_CPUID:
    case ARCH_GET_CPUID:
        return pass(call);
    case ARCH_GET_GS:
        return program_store(call->arg[1], &no_base, sizeof no_base) ? 0 : -EFAULT;
    case ARCH_SET_GS:
        return refuse(EPERM, "%gs is the monitor's", "ARCH_SET_GS");
    default: /* AMX would move the signal frame; also shadow stacks, tagged addresses and a second vDSO */
        return -EINVAL;
    }
}

int64_t sys_personality(const struct call *call)
{
    const uint32_t persona = int_arg(call, 0);
    if (persona != UINT32_MAX && (persona & (READ_IMPLIES_EXEC | MMAP_PAGE_ZERO)) != 0)
        return refuse(EPERM, "it makes memory executable without a scan", "personality 0x%x", persona);
    return pass(call);
}
