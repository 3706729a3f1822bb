/* The descriptors that the program will start with. */
#ifndef LZBOX_CLI_PROFILE_INHERITED_H
#define LZBOX_CLI_PROFILE_INHERITED_H

#include "abi/settings.h"
#include "cli/base/context.h"

#include <sys/types.h>

struct inherited_file {
    int fd;
    mode_t type; /* the S_IFMT bits */
    bool readable, writable;
    const char *path; /* NULL if it has none */
};

typedef LIST_OF(struct inherited_file) inherited_list;

bool inherited_find(struct context *context, inherited_list *files);

/* Tells the monitor which files the sandbox may have open for writing: sets `started` and `inherited`. */
void inherited_describe(const inherited_list *files, struct settings *wanted);

#endif
