/* The verdict on one path. */
#include "policy/walk.h"

struct path_verdict policy_path(const struct policy *policy, const char *path, size_t length)
{
    const struct policy_effect sum = walk_effect(policy, path, length);
    /* A deny is named even where nothing is granted, since no added rule would help. A write protection is
     * named only where it bites, or it would be blamed for a read that merely lacks a rule. */
    const bool blamed = (sum.remove & (sum.grant | ACCESS_READ)) != 0;
    return (struct path_verdict){
        .access = effect_rights(sum) & (RIGHTS_FILE | ACCESS_ALIASED),
        .denied_by = blamed ? policy_text(policy, sum.origin) : NULL,
    };
}

bool policy_link_forbidden(const struct policy *policy, const char *path, size_t length)
{
    return (walk_effect(policy, path, length).grant_here & MARK_WRITE_ROOT) != 0;
}
