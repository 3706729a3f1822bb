/* A record as a line of JSON. docs/reports.md fixes the format. */
#ifndef LZBOX_CLI_SUPERVISOR_AUDIT_LINE_H
#define LZBOX_CLI_SUPERVISOR_AUDIT_LINE_H

#include "abi/audit_ring.h"
#include "cli/base/context.h"

/* The line ends with a newline. */
const char *audit_line(struct context *context, const struct record *record);

#endif
