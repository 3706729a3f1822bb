/* Keeps the flags of PR_SET_MDWE, with the errors of kernel/sys.c. See mdwe.h. */
#include "monitor/calls/mdwe.h"

enum { REFUSE_EXEC_GAIN = 1, NO_INHERIT = 2 };

_Atomic uint32_t mdwe_flags;

int64_t mdwe_prctl(const struct call *call)
{
    const uint64_t wanted = call->arg[1];
    const bool sets = int_arg(call, 0) == PRCTL_SET_MDWE;
    /* This checks the unused arguments, and fails before Linux 6.3. */
    const int64_t result =
        AS_MONITOR(SYS_prctl, PRCTL_GET_MDWE, sets ? 0 : wanted, call->arg[2], call->arg[3], call->arg[4]);
    if (result < 0 || !sets)
        return result < 0 ? result : mdwe_flags;
    if (wanted == NO_INHERIT || wanted > (REFUSE_EXEC_GAIN | NO_INHERIT))
        return -EINVAL;
    uint32_t old = 0;
    return atomic_compare_exchange_strong(&mdwe_flags, &old, (uint32_t)wanted) || old == wanted ? 0 : -EPERM;
}

uint32_t mdwe_inherited(void)
{
    return mdwe_flags & NO_INHERIT ? 0 : mdwe_flags;
}
