/* Makes a list of wishes short, and never so that a secret or a folder that many programs share is allowed.
 */
#ifndef LZBOX_CLI_REPORTS_FOLD_H
#define LZBOX_CLI_REPORTS_FOLD_H

#include "cli/reports/wishes.h"

/* Leaves them sorted by operation, with no repeats. No folder that holds `program` becomes writable. */
void wishes_fold(struct context *context, const char *program, wish_list *wishes);

#endif
