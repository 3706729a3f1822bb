#include "cli/supervisor/supervisor.h"

#include "cli/supervisor/beside.h"
#include "cli/supervisor/parent.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

bool hold_stderr(void)
{
    while (fcntl(STDERR_FILENO, F_GETFD) < 0)
        if (open("/", O_PATH | O_CLOEXEC) < 0)
            return false;
    return true;
}

static bool answers_requests(const service_list *services)
{
    for (size_t i = 0; i < services->count; i++)
        if (services->items[i].answer != NULL)
            return true;
    return false;
}

bool supervisor_start(struct context *context, struct supervision *supervision)
{
    const struct reports *reports = &supervision->reports;
    const bool as_parent = reports->learner != NULL || reports->trace != NULL || reports->summary ||
                           supervision->timeout != 0 || supervision->kill_on_exit ||
                           supervision->awaits_services;
    const bool has_ring = reports->trace != NULL || reports->summary || reports_are_recorded(reports) ||
                          answers_requests(&supervision->services);
    supervision->image = -1;
    const bool is_needed = as_parent || has_ring || supervision->services.count > 0;
    if (!is_needed && reports->messages == NULL)
        return true;
    struct collector *collector = allocate(context, sizeof *collector);
    if (hold_stderr() && collector_open(supervision, has_ring, collector) &&
        (as_parent ? parent_start(context, collector) : beside_start(context, collector)))
        return true;
    /* A run that wants only messages can do without: each monitor then writes its own. */
    supervision->rendezvous.name[0] = '\0';
    return !is_needed || collector_failed(context);
}

void supervisor_settle(const struct supervision *supervision)
{
    if (supervision->starter > 0)
        waitpid(supervision->starter, NULL, __WCLONE);
}
