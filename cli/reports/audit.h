/* --audit: a JSON line for each record. docs/reports.md fixes the format. */
#ifndef LZBOX_CLI_REPORTS_AUDIT_H
#define LZBOX_CLI_REPORTS_AUDIT_H

#include "monitor/reports/ring.h"

/* False with errno set on an error. */
bool audit_write(int fd, const struct record *record);

#endif
