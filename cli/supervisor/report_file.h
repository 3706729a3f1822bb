/* The file of an audit or a trace. */
#ifndef LZBOX_CLI_SUPERVISOR_REPORT_FILE_H
#define LZBOX_CLI_SUPERVISOR_REPORT_FILE_H

#include "cli/profile/inherited.h"
#include "cli/profile/rules.h"

/* Opens the file to append, after emptying it if `afresh`, and makes sure that the program has no way to
 * write it. `what` is a noun for messages. Returns -1 on an error. */
int report_file_open(struct context *context, const char *what, const char *name, bool afresh,
                     const inherited_list *inherited, struct rules *rules);

#endif
