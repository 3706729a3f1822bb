/* --audit: a JSON line for each record. docs/reports.md fixes the format. */
#ifndef LZBOX_CLI_SUPERVISOR_AUDIT_H
#define LZBOX_CLI_SUPERVISOR_AUDIT_H

#include "abi/audit_ring.h"

/* False with errno set on an error. */
bool audit_write(int fd, const struct record *record);

#endif
