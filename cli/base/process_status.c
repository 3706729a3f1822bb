#include "cli/base/process_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STATUS_MAX ((size_t)1 << 20)

const char *process_status(struct context *context, pid_t pid)
{
    text_buffer text = {0};
    const char *path = format(context, "/proc/%d/status", pid);
    return read_regular_file(context, path, STATUS_MAX, &text, NULL) == NULL ? text.items : NULL;
}

/* The kernel escapes newlines in the process's name, so the name cannot pass for a line. */
const char *status_field(const char *status, const char *key)
{
    char start[32];
    snprintf(start, sizeof start, "\n%s:\t", key);
    const char *line = strstr(status, start);
    return line != NULL ? line + strlen(start) : "";
}

uint64_t status_number(const char *status, const char *key, uint32_t column, int base)
{
    char *rest = NULL;
    uint64_t number = strtoull(status_field(status, key), &rest, base);
    for (uint32_t i = 0; i < column; i++)
        number = strtoull(rest, &rest, base);
    return number;
}
