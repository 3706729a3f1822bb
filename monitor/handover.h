/* What one monitor tells the next across execve, as one more string at the end of the environment:
 *
 *     LZBOX=<path>:<filters><struct handover>   from a monitor, with two letters for each byte after the
 * colon LZBOX=<path>:                             from the command
 *
 * The program cannot call execve, but it can add or remove a NUL in its own strings while the kernel copies
 * them, and so choose where the last pointer leads. So the string is read backwards, from where the
 * environment ends. */
#ifndef LZBOX_MONITOR_HANDOVER_H
#define LZBOX_MONITOR_HANDOVER_H

#include "abi/settings.h"
#include "sigstack/sigstack.h"

/* The command has started this monitor. */
#define HANDOVER_FIRST (-1)
/* The descriptor table was full, so the new monitor opens and checks the program itself. */
#define HANDOVER_RETRY (-2)

struct handover {
    int32_t fd; /* the program, which has been checked; or one of the above */
    uint32_t path_length;
    const void *filters; /* the program's own seccomp filters; handover_read decodes them in place */
    uint64_t filters_size;
    struct exec_signals signals;
};

#define HANDOVER_SIZE(path_size, filters_size)                                                               \
    (sizeof HANDOVER + (path_size) + 2 * ((filters_size) + sizeof(struct handover)) + 1)

void handover_write(char *text, const char *path, struct handover *handover);

/* `end` is the string's NUL, and `start` where it is said to begin. Returns the path, which now ends in a NUL
 * of its own, or NULL. */
const char *handover_read(char *start, char *end, struct handover *handover);

#endif
