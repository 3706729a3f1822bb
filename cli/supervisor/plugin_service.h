/* The supervisor's work for plugins: it holds their files, hands out the memory that they share, and says
 * whether a process has ended. */
#ifndef LZBOX_CLI_SUPERVISOR_PLUGIN_SERVICE_H
#define LZBOX_CLI_SUPERVISOR_PLUGIN_SERVICE_H

#include "cli/launch/plan.h"
#include "cli/supervisor/supervisor.h"

/* Adds the service if a plugin needs it. Without `keys` the program can send requests too, so only the files
 * that the plugins' settings name are served. */
bool plugin_service_add(struct context *context, struct plan *plan, bool keys,
                        struct supervision *supervision);

#endif
