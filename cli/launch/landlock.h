/* The second wall: a Landlock ruleset that allows all that the rules do, and as little more as it can. */
#ifndef LZBOX_CLI_LAUNCH_LANDLOCK_H
#define LZBOX_CLI_LAUNCH_LANDLOCK_H

#include "cli/profile/inherited.h"
#include "cli/profile/profile.h"
#include "cli/profile/rules.h"

/* The first ABI with each feature. Without REFER, Landlock denies every rename between folders. */
enum { LANDLOCK_ABI_REFER = 2, LANDLOCK_ABI_TRUNCATE = 3, LANDLOCK_ABI_NETWORK = 4, LANDLOCK_ABI_SCOPE = 6 };

/* 0 if the kernel has no Landlock. */
uint32_t landlock_abi(void);

/* False if the rules leave Landlock no TCP port to deny. */
bool landlock_restricts_network(const struct rules *rules);

/* Enforces what `landlock` and `signal_outside` ask for. no_new_privs must be set. */
bool landlock_enforce(struct context *context, const struct profile *profile, const struct rules *rules,
                      const inherited_list *inherited);

#endif
