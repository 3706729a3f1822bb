/* A denial as a line of JSON. docs/reports.md fixes the format. */
#ifndef LZBOX_CLI_SUPERVISOR_AUDIT_LINE_H
#define LZBOX_CLI_SUPERVISOR_AUDIT_LINE_H

#include "cli/supervisor/denial.h"

/* The line ends with a newline. */
const char *audit_line(struct context *context, const struct denial *denial);

#endif
