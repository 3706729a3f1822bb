/* The second wall: a Landlock ruleset that allows all that the rules do, and as little more as it can. */
#ifndef LZBOX_CLI_LAUNCH_LANDLOCK_H
#define LZBOX_CLI_LAUNCH_LANDLOCK_H

#include "cli/profile/inherited.h"
#include "cli/profile/profile.h"
#include "cli/profile/rules.h"

/* The first ABI with each feature. Without REFER, Landlock denies every rename between folders. */
enum { LANDLOCK_ABI_REFER = 2, LANDLOCK_ABI_TRUNCATE = 3, LANDLOCK_ABI_NETWORK = 4, LANDLOCK_ABI_SCOPE = 6 };

/* Returns 0 if the kernel has no Landlock. For tests, LZBOX_FORCE_LANDLOCK_ABI=N makes it return at most N.
 */
uint32_t landlock_abi(void);

/* False if the rules leave Landlock no TCP port to deny. */
bool landlock_restricts_network(const struct rules *rules);

/* Enforces as much of what `landlock` and `signal_outside` ask for as this ABI has, which may be nothing. The
 * caller has decided whether the program may start without the rest. no_new_privs must be set. */
bool landlock_enforce(struct context *context, const struct profile *profile, const struct rules *rules,
                      const inherited_list *inherited);

#endif
