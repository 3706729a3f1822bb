/* The YAML of a learned profile. */
#ifndef LZBOX_CLI_SUPERVISOR_LEARNED_TEXT_H
#define LZBOX_CLI_SUPERVISOR_LEARNED_TEXT_H

#include "cli/options/options.h"
#include "cli/supervisor/proposed_rules.h"

const char *learned_text(struct context *context, const struct options *options,
                         const proposal_list *proposals, bool failed);

#endif
