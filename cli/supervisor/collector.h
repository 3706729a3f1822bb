/* The supervisor's end of the rendezvous and of the ring. It hands the ring to each new monitor, and passes
 * requests on to the reports and the services. */
#ifndef LZBOX_CLI_SUPERVISOR_COLLECTOR_H
#define LZBOX_CLI_SUPERVISOR_COLLECTOR_H

#include "cli/supervisor/supervisor.h"

#include <linux/futex.h>

struct collector {
    struct supervision *supervision;
    int socket; /* the rendezvous */
    int file;   /* the ring's memfd */
    struct ring *ring;
    pthread_mutex_t lock; /* guards the reading of the ring, the trace and `idle_rounds` */
    uint32_t idle_rounds;
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
};

/* Opens the rendezvous, in the command. Returns false with errno set on an error. */
bool collector_open(struct supervision *supervision, bool has_ring, struct collector *collector);

/* Sets the context's error from errno, unless it has one, and returns false. */
bool collector_failed(struct context *context);

/* Closes the descriptors that the program inherits, apart from stderr. */
void collector_close_inherited(const struct collector *collector);

/* Makes the ring, and starts the services and the thread that reads the ring. The ring counts as abandoned
 * once the calling thread has ended. */
bool collector_start(struct context *context, struct collector *collector);

/* Answers one datagram on `socket`. Returns false if there was none. */
bool collector_answer(const struct collector *collector);

/* Answers every request that is complete. The caller holds the lock. */
void collector_drain(struct collector *collector);

/* Writes the trace up to now, with the calls that threads have died in. The caller holds the lock. */
void collector_settle_trace(struct collector *collector);

/* Tells the trace of a process that the supervisor has reaped. */
void collector_reaped(struct collector *collector, pid_t pid, int status);

/* Finishes the reports and the services. The locks stay held, so that the process, which is about to exit,
 * does not end in the middle of a line. */
void collector_finish(struct collector *collector);

#endif
