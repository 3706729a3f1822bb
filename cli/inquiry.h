/* What the running sandbox would say to one operation, and by which rule. The verdict comes from
 * policy_decide, as the monitor's does. This file reads the question, resolves its path, and looks for the
 * rule that allows it. */
#ifndef LZBOX_CLI_INQUIRY_H
#define LZBOX_CLI_INQUIRY_H

#include "cli/launch/plan.h"
#include "policy/advice.h"

struct inquiry {
    struct context *context;
    const struct plan *plan;
    const struct policy *policy; /* compiled from the plan */
    const struct origin *origin; /* of the question */
};

struct answer {
    struct question question; /* as the monitor would put it: with links and redirects followed */
    bool allowed;
    const char *rule; /* NULL if it is denied for lack of one */
};

/* `target` is literal text. False if the question is malformed. */
bool inquiry_answer(const struct inquiry *inquiry, const char *op, const char *target, struct answer *answer);

#endif
