/* --audit: a JSON line for each record. docs/reports.md fixes the format. */
#ifndef LZBOX_CLI_AUDIT_H
#define LZBOX_CLI_AUDIT_H

#include "cli/inherited.h"
#include "cli/rules.h"
#include "monitor/ring.h"

/* Opens the file to append, and makes sure that the program has no way to write it. Returns -1 on an error.
 */
int audit_open(struct context *context, const char *name, const inherited_list *inherited,
               struct rules *rules);

/* False with errno set on an error. */
bool audit_write(int fd, const struct record *record);

#endif
