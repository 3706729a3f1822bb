/* The keeper's end of the ring: hands it to each new monitor, and passes its records on to the reports. */
#ifndef LZBOX_CLI_COLLECTOR_H
#define LZBOX_CLI_COLLECTOR_H

#include "cli/learn.h"

#include <linux/futex.h>
#include <pthread.h>

struct reports {
    int audit;               /* or -1 */
    struct learner *learner; /* or NULL */
};

struct collector {
    struct reports reports;
    struct door door;
    int socket, file;
    struct ring *ring;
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

#endif
