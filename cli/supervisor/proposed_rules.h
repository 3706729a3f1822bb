/* From what one run needed to rules that hold for the next: random names, pids and ports become patterns. */
#ifndef LZBOX_CLI_SUPERVISOR_PROPOSED_RULES_H
#define LZBOX_CLI_SUPERVISOR_PROPOSED_RULES_H

#include "cli/base/context.h"
#include "policy/advice.h"

struct need {
    struct question question;
    const char *denied_by; /* or NULL */
    int32_t pid, call;
    bool made_private; /* as mkstemp and mkdtemp do */
};

struct observations {
    struct need *items;
    size_t count, capacity;
};

struct proposal {
    enum operation op;
    const char *rule;    /* as a profile writes it */
    const char *example; /* a name that the run used, or a folded folder */
    const char *note;    /* or NULL */
    bool withheld;       /* to be written as a comment, with the note as its reason */
    bool has_wildcard;
};

typedef LIST_OF(struct proposal) proposal_list;

proposal_list proposals_make(struct context *context, const struct observations *seen);

/* The rule for just this name. */
const char *proposal_literal(struct context *context, const char *name, size_t length);

#endif
