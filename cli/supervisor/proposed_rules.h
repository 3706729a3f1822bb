/* From what one run needed to rules that hold for the next: random names, pids and ports become patterns. */
#ifndef LZBOX_CLI_SUPERVISOR_PROPOSED_RULES_H
#define LZBOX_CLI_SUPERVISOR_PROPOSED_RULES_H

#include "abi/audit_ring.h"
#include "cli/base/context.h"
#include "cli/supervisor/varying_name.h"
#include "policy/advice.h"

/* One operation that a run wanted and that the profile does not allow. */
struct unmet_need {
    struct question question;
    const char *denied_by; /* or NULL */
    int32_t pid, call;
    enum creation creation;
};

struct observations {
    struct unmet_need *items;
    size_t count, capacity;
};

struct proposal {
    enum operation op;
    const char *rule;    /* as a profile writes it */
    const char *example; /* a name that the run used, or a folded folder */
    const char *note;    /* or NULL */
    bool withheld;       /* to be written as a comment, with the note as its reason */
    bool has_wildcard;
    bool folded; /* it is a folder that stands for names in it */
};

typedef LIST_OF(struct proposal) proposal_list;

struct unmet_need need_from(struct context *context, const struct record *record);

/* The rule to suggest for one denial, where nothing is known of the rest of the run. */
struct proposal proposal_alone(struct context *context, const struct unmet_need *need);

proposal_list proposals_make(struct context *context, const struct observations *seen);

#endif
