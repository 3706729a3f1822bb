/* What the running sandbox would say to one operation, and by which rule. */
#ifndef LZBOX_CLI_VERDICT_H
#define LZBOX_CLI_VERDICT_H

#include "cli/launch/plan.h"
#include "policy/advice.h"

struct inquiry {
    struct context *context;
    const struct plan *plan;
    const struct policy *policy; /* compiled from the plan */
    const struct origin *origin; /* of the question */
};

struct verdict {
    struct question question; /* as the monitor would put it: with links and redirects followed */
    bool allowed;
    const char *rule; /* NULL if it is denied for lack of one */
};

/* `target` is literal text. False if the question is malformed. */
bool verdict_find(const struct inquiry *inquiry, const char *op, const char *target, struct verdict *verdict);

#endif
