/* --learn FILE --from AUDIT: reads an audit log back. */
#ifndef LZBOX_CLI_SUPERVISOR_AUDIT_READER_H
#define LZBOX_CLI_SUPERVISOR_AUDIT_READER_H

#include "cli/supervisor/learn.h"

/* Gives the learner each denial of the log that a rule or a capability could allow. A line that is no record,
 * as one that a full disk has cut, gets a warning. It is an error if no line is a record. */
bool audit_read(struct context *context, const char *name, struct learner *learner);

#endif
