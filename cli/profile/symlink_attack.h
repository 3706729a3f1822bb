/* The check for allow rules that lead through a link which an earlier run could have made. */
#ifndef LZBOX_CLI_PROFILE_SYMLINK_ATTACK_H
#define LZBOX_CLI_PROFILE_SYMLINK_ATTACK_H

#include "cli/profile/rules.h"

/* Fails for such a rule, unless other rules allow everything that it leads to. In that case the rule is
 * dropped. */
bool symlink_attack_check(struct context *context, struct rules *rules);

#endif
