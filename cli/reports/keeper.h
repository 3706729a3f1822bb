/* The keeper stays outside the sandbox, as the parent of the program and of its orphans, until the last of
 * them has ended. It is a process of its own so that the caller need not wait for daemons:
 *
 *     caller -> relay -> keeper -> program */
#ifndef LZBOX_CLI_REPORTS_KEEPER_H
#define LZBOX_CLI_REPORTS_KEEPER_H

#include "cli/profile/inherited.h"
#include "cli/reports/collector.h"

/* Returns true only in the process that is to become the program, with the way to the ring in `door`. */
bool keeper_fork(struct context *context, struct reports reports, const inherited_list *inherited,
                 struct door *door);

#endif
