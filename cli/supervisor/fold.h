/* Makes a list of wishes short, and never so that a secret or a folder that many programs share is allowed.
 */
#ifndef LZBOX_CLI_SUPERVISOR_FOLD_H
#define LZBOX_CLI_SUPERVISOR_FOLD_H

#include "cli/supervisor/proposed_rules.h"

/* Leaves them sorted by operation, with no repeats. No folder that holds `program` becomes writable. */
void proposals_fold(struct context *context, const char *program, proposal_list *proposals);

#endif
