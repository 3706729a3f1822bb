/* Makes a list of proposed rules shorter, without ever allowing a secret or a folder that many programs
 * share.
 */
#ifndef LZBOX_CLI_SUPERVISOR_FOLD_H
#define LZBOX_CLI_SUPERVISOR_FOLD_H

#include "cli/supervisor/proposed_rules.h"

/* Leaves them sorted by operation, with no repeats. No folder that holds `program` becomes writable.
 * Returns the temporary folders that are to be private. */
string_list proposals_fold(struct context *context, const char *program, proposal_list *proposals);

#endif
