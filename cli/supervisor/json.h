/* Bytes as a JSON string, which YAML reads too. */
#ifndef LZBOX_CLI_SUPERVISOR_JSON_H
#define LZBOX_CLI_SUPERVISOR_JSON_H

#include "cli/base/context.h"

/* With its quotes. Each byte past ASCII that is no part of a printable character becomes U+FFFD, and sets
 * `lossy` unless that is NULL. */
const char *json_string(struct context *context, const char *bytes, size_t length, bool *lossy);

#endif
