/* The words for one denial, which the messages, the summary and the audit lines share. */
#ifndef LZBOX_CLI_SUPERVISOR_DENIAL_H
#define LZBOX_CLI_SUPERVISOR_DENIAL_H

#include "abi/audit_ring.h"
#include "cli/base/context.h"
#include "policy/advice.h"

struct denial {
    const struct record *record; /* the process and the call */
    enum record_outcome outcome;
    bool refusal; /* no profile can allow it */
    bool other;   /* it is no operation that a rule names, and the question's target describes it */
    struct question question;
    const char *rule;       /* what denies it, or NULL if a rule is lacking */
    const char *reason;     /* the end of the message */
    const char *capability; /* the one that is lacking, or NULL */
    bool is_temporary;      /* the name will be different in the next run */
    const char *option;     /* the option that would allow it, quoted for a shell; or NULL */
};

/* For a record of what the monitor has denied or refused. */
struct denial denial_from(struct context *context, const struct record *record);

/* Sets the reason and the option that suggest this rule. */
void denial_suggest(struct context *context, const char *rule, struct denial *denial);

#endif
