/* Removes the private folders when the last process of the sandbox has ended. */
#ifndef LZBOX_CLI_SUPERVISOR_PRIVATE_SERVICE_H
#define LZBOX_CLI_SUPERVISOR_PRIVATE_SERVICE_H

#include "cli/profile/rules.h"
#include "cli/supervisor/service.h"

/* Adds nothing if there is no private folder. Always returns true. */
bool private_service_add(struct context *context, struct rules *rules, service_list *services);

/* The same at once, for a run that has failed before it had a supervisor. */
void private_folders_remove(void *rules);

#endif
