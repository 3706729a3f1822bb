/* What /proc tells of the thread that made a call, which waits for its answer. The program can change all of
 * this at any time, so it serves only to word advice. */
#ifndef LZBOX_CLI_SUPERVISOR_CALLER_H
#define LZBOX_CLI_SUPERVISOR_CALLER_H

#include "cli/base/context.h"

#include <sys/types.h>

struct caller {
    pid_t tid, parent;
    uid_t real_uid, effective_uid, saved_uid, file_uid;
    gid_t file_gid;
    uint64_t capabilities; /* the effective ones */
};

/* False if there is no such thread. */
bool caller_read(struct context *context, pid_t tid, struct caller *caller);

/* The absolute path that `text` names from that descriptor or from AT_FDCWD, with the links on the way to its
 * last name resolved as far as they exist. Returns NULL if it has none. */
const char *caller_path(struct context *context, const struct caller *caller, int32_t folder,
                        const char *text);

/* Returns 0, or the errno that `access` would give the caller outside the sandbox if it had just these
 * capabilities. Supplementary groups are not taken from the caller. */
int caller_access(const struct caller *caller, uint64_t capabilities, const char *path, int mode);

#endif
