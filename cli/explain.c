#include "cli/explain.h"

#include "cli/profile/compile.h"
#include "cli/verdict.h"

#include <stdio.h>
#include <stdlib.h>

#define REASON_SIZE 4096

static const char *describe(struct context *context, const struct verdict *verdict)
{
    char reason[REASON_SIZE];
    if (verdict->allowed)
        snprintf(reason, sizeof reason, "allowed by %s", verdict->rule);
    else
        advice_reason(reason, sizeof reason, verdict->question, verdict->rule);
    return printable(context, format(context, "%s %s: %s", operation_name(verdict->question.op),
                                     verdict->question.target, reason));
}

int explain(struct context *context, const struct plan *plan, const char *op, const char *target)
{
    const struct origin origin = {.name = "--explain"};
    const struct inquiry inquiry = {context, plan, compile_policy(context, &plan->rules).policy, &origin};
    struct verdict verdict;
    if (!verdict_find(&inquiry, op, target, &verdict))
        return EXIT_UNUSABLE;
    printf("%s %s\n", verdict.allowed ? "allowed" : "denied", describe(context, &verdict));
    return verdict.allowed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int check_expectations(struct context *context, const struct plan *plan, const char *profile)
{
    struct inquiry inquiry = {context, plan, compile_policy(context, &plan->rules).policy, NULL};
    size_t met = 0;
    for (size_t i = 0; i < plan->expectations.count; i++) {
        const struct expectation *expected = &plan->expectations.items[i];
        struct verdict verdict;
        inquiry.origin = &expected->origin;
        if (!verdict_find(&inquiry, expected->op, expected->target, &verdict))
            return EXIT_UNUSABLE;
        if (verdict.allowed == expected->allowed)
            met++;
        else
            printf("%s: expected to %s %s\n", origin_text(context, &expected->origin),
                   expected->allowed ? "allow" : "deny", describe(context, &verdict));
    }
    printf("%s: valid; %zu of %zu expectations hold\n", printable(context, profile), met,
           plan->expectations.count);
    return met == plan->expectations.count ? EXIT_SUCCESS : EXIT_FAILURE;
}
