/* The YAML of a learned profile. */
#ifndef LZBOX_CLI_SUPERVISOR_LEARNED_TEXT_H
#define LZBOX_CLI_SUPERVISOR_LEARNED_TEXT_H

#include "cli/options/options.h"
#include "cli/supervisor/proposed_rules.h"

struct learned {
    const struct options *options;
    proposal_list proposals;
    string_list privates;  /* folders */
    uint64_t capabilities; /* a bit for each one to keep */
    bool failed;           /* the run did not end well */
};

/* A new profile, which includes those of the run. */
const char *learned_text(struct context *context, const struct learned *learned);

/* The text of an existing profile with the new rules in it, or NULL if they cannot be put in. */
const char *learned_update(struct context *context, const struct learned *learned, const char *text);

#endif
