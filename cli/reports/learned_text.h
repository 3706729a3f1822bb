/* The YAML of a learned profile. */
#ifndef LZBOX_CLI_REPORTS_LEARNED_TEXT_H
#define LZBOX_CLI_REPORTS_LEARNED_TEXT_H

#include "cli/options.h"
#include "cli/reports/wishes.h"

const char *learned_text(struct context *context, const struct options *options, const wish_list *wishes,
                         bool failed);

#endif
