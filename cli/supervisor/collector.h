/* The supervisor's end of the ring: hands it to each new monitor, and passes its records on to the reports.
 */
#ifndef LZBOX_CLI_SUPERVISOR_COLLECTOR_H
#define LZBOX_CLI_SUPERVISOR_COLLECTOR_H

#include "cli/supervisor/learn.h"
#include "cli/supervisor/trace.h"

#include <linux/futex.h>
#include <pthread.h>

struct reports {
    int audit;               /* or -1 */
    struct learner *learner; /* or NULL */
    struct trace *trace;     /* or NULL */
};

struct collector {
    struct reports reports;
    struct rendezvous rendezvous;
    int socket, file;
    struct ring *ring;
    uint32_t idle_rounds;
    pthread_mutex_t lock; /* guards the reports */
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
};

/* The ring counts as abandoned once the calling thread has ended. `collector` must not move. */
bool collector_open(struct context *context, struct reports reports, struct collector *collector);

/* Starts the thread that reads the ring. It ends the process if a line cannot be written. */
bool collector_start(struct context *context, struct collector *collector);

/* Answers one knock on `socket`. */
void collector_answer(const struct collector *collector);

/* Passes on every record that is complete. With the lock held. */
void collector_drain(struct collector *collector);

/* Writes the trace up to now, with the calls that threads have died in. With the lock held. */
void collector_settle_trace(struct collector *collector);

/* Tells the trace of a process that the supervisor has reaped. */
void collector_reaped(struct collector *collector, pid_t pid, int status);

#endif
