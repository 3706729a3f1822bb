/* A service is work that the supervisor does for the sandbox, such as resolving host names.
 *
 * To add one, prepare its state in the command, and append it to `supervision.services` in cli/main.c before
 * supervisor_start. That alone makes the run have a supervisor. The supervisor gets a copy of the command's
 * memory and of its descriptors, which must be close-on-exec. It keeps the caller's rights, and it may work
 * in another folder, so give it absolute paths.
 *
 * If monitors are to ask the service something, add a kind to enum request_kind, and call audit_ring_ask in
 * the monitor. Data that they read without asking goes into struct ring. */
#ifndef LZBOX_CLI_SUPERVISOR_SERVICE_H
#define LZBOX_CLI_SUPERVISOR_SERVICE_H

#include "abi/audit_ring.h"
#include "cli/base/context.h"

struct reports;

/* Each function may be NULL. */
struct service {
    void *state;

    /* Runs in the supervisor before any request is answered, and may start threads. Any thread may pass a
     * denial of its own to reports_take. `ring` is NULL unless something answers requests. A failure ends the
     * supervisor with the context's error. */
    bool (*start)(struct context *context, void *state, struct ring *ring, struct reports *reports);

    /* Answers requests of one kind, one at a time, while all other requests wait. `bytes` is an aligned
     * private copy, of which the first `size` go back to the monitor. Trust none of it: under --no-mpk the
     * program can write the ring. */
    enum request_kind kind;
    int64_t (*answer)(void *state, void *bytes, size_t size);

    /* Runs when the last process of the sandbox has ended, or the program has failed to start. */
    void (*finish)(void *state);
};

typedef LIST_OF(struct service) service_list;

#endif
