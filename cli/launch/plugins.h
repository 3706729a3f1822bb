/* --plugin: loads each, and notes what it wants to hear of. */
#ifndef LZBOX_CLI_LAUNCH_PLUGINS_H
#define LZBOX_CLI_LAUNCH_PLUGINS_H

#include "abi/hooks.h"
#include "cli/launch/plan.h"
#include "cli/options/options.h"

/* Makes plan->hooks from --plugin, --trace and --rewrite, or leaves it NULL if none of them needs it. */
bool plugins_plan(struct context *context, const struct options *options, struct plan *plan);

/* Fills in the addresses of the hooks, once the libraries are linked into the image. */
void plugins_place(struct hooks *hooks, const module_list *libraries);

#endif
