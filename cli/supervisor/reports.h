/* Passes each record on to the reports that the run has asked for. */
#ifndef LZBOX_CLI_SUPERVISOR_REPORTS_H
#define LZBOX_CLI_SUPERVISOR_REPORTS_H

#include "cli/supervisor/audit.h"
#include "cli/supervisor/cause.h"
#include "cli/supervisor/learn.h"
#include "cli/supervisor/messages.h"
#include "cli/supervisor/trace.h"

#include <pthread.h>

/* A report that the run does not have is NULL. */
struct reports {
    struct trace *trace;  /* guarded by the collector's lock */
    pthread_mutex_t lock; /* guards the others; it is taken after the collector's */
    struct audit *audit;
    struct learner *learner;
    struct messages *messages;
    bool syslog, summary;
    struct restrictions restrictions;
};

/* True if no denial may go unrecorded. */
static inline bool reports_are_recorded(const struct reports *reports)
{
    return reports->audit != NULL || reports->learner != NULL || reports->syslog;
}

/* `bytes` are what a monitor sent as a record, and may be anything. Any thread may call this. */
enum record_answer reports_take(struct reports *reports, const void *bytes, size_t size);

/* Writes the summary, if the run has asked for one. */
void reports_summarise(struct reports *reports);

/* Tries again to write what the disk had no room for. */
void reports_retry(struct reports *reports);

#endif
