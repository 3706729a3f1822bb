/* Reads /proc/PID/status. */
#ifndef LZBOX_CLI_BASE_PROCESS_STATUS_H
#define LZBOX_CLI_BASE_PROCESS_STATUS_H

#include "cli/base/context.h"

#include <sys/types.h>

/* Returns the file's text, or NULL if there is no such process or thread. */
const char *process_status(struct context *context, pid_t pid);

/* What follows the key of a line, or "" if no line has that key. */
const char *status_field(const char *status, const char *key);

/* The number in that column of a line, counted from 0; or 0. */
uint64_t status_number(const char *status, const char *key, uint32_t column, int base);

#endif
