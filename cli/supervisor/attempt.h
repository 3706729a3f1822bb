/* What a call of the program tried to do, and which capability the kernel asks for that. */
#ifndef LZBOX_CLI_SUPERVISOR_ATTEMPT_H
#define LZBOX_CLI_SUPERVISOR_ATTEMPT_H

#include "abi/audit_ring.h"
#include "cli/supervisor/caller.h"

#define NO_CAPABILITY (-1)

struct attempt {
    const struct record *record;
    struct caller caller;
    const char *path, *second_path; /* absolute, or NULL; `rename` and `link` have the second */
    int access;                     /* what the call needs of the file, as R_OK and W_OK; or 0 */
    bool changes_folder; /* it makes or removes the name, and so needs that of the folder instead */
};

/* False if the calling thread is gone. */
bool attempt_read(struct context *context, const struct record *record, struct attempt *attempt);

/* Returns 0 if the permissions of the files allow the attempt with these capabilities, and else an errno. */
int attempt_access(struct context *context, const struct attempt *attempt, uint64_t capabilities);

/* The capability without which the attempt fails, or NO_CAPABILITY. */
int32_t attempt_capability(struct context *context, const struct attempt *attempt);

/* The capability that some uses of this call need, file permissions aside; or NO_CAPABILITY. */
int32_t call_capability(int32_t number);

#endif
