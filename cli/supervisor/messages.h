/* The denial messages of a whole sandbox, and --summary. Denials with the same cause form a group, and only
 * the first of each group gets a message. */
#ifndef LZBOX_CLI_SUPERVISOR_MESSAGES_H
#define LZBOX_CLI_SUPERVISOR_MESSAGES_H

#include "cli/supervisor/denial.h"

struct messages;

/* The groups are kept in this context, which no other thread may use. With `lines` false, denials are only
 * counted. */
struct messages *messages_open(struct context *context, bool lines);

/* Counts the denial. Returns the line to write, or NULL if it needs none. */
const char *messages_take(struct context *context, struct messages *messages, const struct denial *denial);

/* The lines of --summary, for the denials so far. */
const char *messages_summary(struct context *context, const struct messages *messages);

#endif
