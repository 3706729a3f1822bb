/* What one monitor tells the next across execve, as one more string at the end of the environment:
 *
 *     LZBOX=<root><path>:<filters><struct handover>
 *
 * Each byte after the colon is written as two letters. The command writes only the path and the colon.
 *
 * The program cannot call execve, but it can add or remove a NUL in its own strings while the kernel copies
 * them, and so choose where the last pointer leads. So the string is read backwards, from where the
 * environment ends. */
#ifndef LZBOX_MONITOR_CALLS_HANDOVER_H
#define LZBOX_MONITOR_CALLS_HANDOVER_H

#include "abi/settings.h"
#include "monitor/core/task_parts.h"
#include "sigstack/sigstack.h"

/* The command has started this monitor. */
#define HANDOVER_FIRST (-1)
/* The descriptor table was full, so the new monitor opens and checks the program itself. */
#define HANDOVER_RETRY (-2)

struct handover {
    int32_t fd;                        /* the program, which has been checked; or one of the above */
    int32_t loader_fd;                 /* its ELF loader, which has been checked too; or -1 */
    uint32_t path_length, root_length; /* the root is what chroot has set, and is mostly empty */
    uint32_t named_by_file;            /* the process takes its name from the file, and not from the path */
    const void *filters; /* the program's own seccomp filters; handover_read decodes them in place */
    uint64_t filters_size;
    uint64_t mdwe; /* the flags of PR_SET_MDWE */
    struct exec_signals signals;
    struct task_lineage lineage;
};

#define HANDOVER_SIZE(path_size, filters_size)                                                               \
    (sizeof HANDOVER + (path_size) + 2 * ((filters_size) + sizeof(struct handover)) + 1)

void handover_write(char *text, const char *root, const char *path, struct handover *handover);

/* `end` is the string's NUL, and `start` where it is said to begin. Returns the root and the path, which now
 * end in a NUL of their own, or NULL. */
const char *handover_read(char *start, char *end, struct handover *handover);

#endif
