/* The verdict on one system call. */
#include "policy/layout.h"

bool policy_call(const struct policy *policy, uint32_t number, const char **denied_by)
{
    *denied_by = NULL;
    if (number >= policy->calls.count)
        return true;
    const struct policy_call *call = POLICY_SECTION(policy, struct policy_call, calls) + number;
    if (call->verdict == CALL_DENIED)
        *denied_by = policy_text(policy, call->origin);
    return call->verdict == CALL_ALLOWED;
}
