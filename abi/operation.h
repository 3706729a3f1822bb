/* What a program can ask to do, as the policy decides it and as a report names it. */
#ifndef LZBOX_ABI_OPERATION_H
#define LZBOX_ABI_OPERATION_H

#include <linux/limits.h>
#include <stddef.h>

enum operation {
    OP_READ,
    OP_WRITE,
    OP_EXEC,
    OP_LIST,
    OP_STAT,
    OP_BIND,
    OP_CONNECT,
    OP_SYSCALL,
    OP_COUNT,
    /* No rule and no record names these. The policy answers them from the rules for files. */
    OP_FOLLOW = OP_COUNT, /* a symbolic link */
    OP_SYMLINK,           /* make one */
    OP_LINK,
    OP_RENAME,
};

/* Room for the longest target: a directory's name, and a path below it. */
#define NAME_SIZE (2 * (size_t)PATH_MAX + 2)

#endif
