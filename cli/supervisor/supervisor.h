/* The supervisor is a process outside the sandbox that does what the monitor should not. It writes the
 * reports and runs the services, and it trusts nothing that it is sent.
 *
 * It usually stands beside the program (beside.h), so that lzbox still becomes the program. It is the
 * program's parent (parent.h) only where something must happen before the caller goes on. */
#ifndef LZBOX_CLI_SUPERVISOR_SUPERVISOR_H
#define LZBOX_CLI_SUPERVISOR_SUPERVISOR_H

#include "cli/profile/inherited.h"
#include "cli/supervisor/reports.h"
#include "cli/supervisor/service.h"

struct supervision {
    /* What the run needs. */
    struct reports reports;
    service_list services;
    LIST_OF(int) shared_files; /* what a monitor can ask for besides the ring, from index 1 on; or -1 */
    inherited_list inherited;
    uint64_t timeout; /* in nanoseconds, or 0 */
    bool kill_on_exit;
    bool awaits_services; /* the supervisor is a parent, so that they finish before the caller goes on */
    int status; /* with that, for `finish`, which may change it: what the caller gets, as from waitpid */
    char **environment; /* the program's; a variable that names lzbox's pid is made to name the program's */

    /* What supervisor_start gives the launch. */
    struct rendezvous rendezvous;
    int image;     /* the empty file that must become the monitor's image, or -1 for any */
    pid_t starter; /* a short-lived child that supervisor_settle reaps, if above 0 */
};

/* Keeps a socket or the ring from becoming descriptor 2 and getting messages. The program finds it closed. */
bool hold_stderr(void);

/* Starts a supervisor if the run needs one, and returns in the process that is to become the program. The
 * supervisor may share this process's memory until its execve. So from here on the caller must free nothing
 * that `supervision` refers to, and after a failure it must end with _exit. */
bool supervisor_start(struct context *context, struct supervision *supervision);

/* Call this just before the launch. The work in between spares the command most of the wait. */
void supervisor_settle(const struct supervision *supervision);

#endif
