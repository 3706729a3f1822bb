/* The list of the monitor's checked instructions: lines of `KIND NAME`, with comments from `#`. */
#ifndef LZBOX_TOOLS_CHECKED_LIST_H
#define LZBOX_TOOLS_CHECKED_LIST_H

#include <stddef.h>

#define CHECKED_MAX 64 /* more than anyone would audit */
#define CHECKED_NAME_MAX 128

enum checked_kind { CHECKED_WRPKRU, CHECKED_XRSTOR, CHECKED_SYSCALL };

struct checked_entry {
    enum checked_kind kind;
    char name[CHECKED_NAME_MAX];
    size_t line;
};

struct checked_list {
    const char *path;
    struct checked_entry entries[CHECKED_MAX];
    size_t count;
};

/* A list that cannot be read ends the program with one line and status 1. */
void checked_list_read(struct checked_list *list, const char *path);

const char *checked_kind_name(enum checked_kind kind);

#endif
