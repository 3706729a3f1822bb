/* The supervisor stays outside the sandbox, as the parent of the program and of its orphans, until the last
 * of them has ended. It is a process of its own so that the caller need not wait for daemons:
 *
 *     caller -> relay -> supervisor -> program */
#ifndef LZBOX_CLI_SUPERVISOR_SUPERVISOR_H
#define LZBOX_CLI_SUPERVISOR_SUPERVISOR_H

#include "cli/profile/inherited.h"
#include "cli/supervisor/collector.h"

/* Returns true only in the process that is to become the program, with the address of the ring in
 * `rendezvous`. */
bool supervisor_fork(struct context *context, struct reports reports, const inherited_list *inherited,
                     struct rendezvous *rendezvous);

#endif
