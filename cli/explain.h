/* --explain and --check. Both write to stdout, and return the exit status. */
#ifndef LZBOX_CLI_EXPLAIN_H
#define LZBOX_CLI_EXPLAIN_H

#include "cli/launch/plan.h"

int explain(struct context *context, const struct plan *plan, const char *op, const char *target);
int check_expectations(struct context *context, const struct plan *plan, const char *profile);

#endif
