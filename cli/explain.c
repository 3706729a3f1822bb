#include "cli/explain.h"

#include "cli/inquiry.h"
#include "cli/launch/domain_rules.h"
#include "cli/profile/compile.h"

#include <stdio.h>
#include <stdlib.h>

#define REASON_SIZE 4096

static const char *describe(struct context *context, const struct answer *answer)
{
    char reason[REASON_SIZE];
    if (answer->allowed)
        snprintf(reason, sizeof reason, "allowed by %s", answer->rule);
    else
        advice_reason(reason, sizeof reason, answer->question, answer->rule);
    return printable(context, format(context, "%s %s: %s", operation_name(answer->question.op),
                                     answer->question.target, reason));
}

/* Adds a line for each domain whose own rules decide the operation. */
static bool explain_for_domains(const struct inquiry *program, enum operation known, const char *op,
                                const char *target)
{
    struct context *context = program->context;
    const struct domains *domains = &program->plan->domains;
    for (uint32_t i = 0; i < domains->count; i++) {
        if ((domain_rules_operations(&domains->each[i]) >> known & 1) == 0)
            continue;
        struct plan plan = *program->plan;
        plan.rules = domain_rules_of(domains, i + 1, &program->plan->rules);
        const struct inquiry inquiry = {context, &plan, compile_policy(context, &plan.rules).policy,
                                        program->origin};
        struct answer answer;
        if (!inquiry_answer(&inquiry, op, target, &answer))
            return false;
        const char *name = printable(context, domains->each[i].name);
        if (answer.allowed || answer.rule != NULL)
            printf("in the domain %s: %s %s\n", name, answer.allowed ? "allowed" : "denied",
                   describe(context, &answer));
        else
            printf("in the domain %s: denied %s %s: no rule under domains.%s allows it\n", name,
                   operation_name(answer.question.op), printable(context, answer.question.target), name);
    }
    return true;
}

int explain(struct context *context, const struct plan *plan, const char *op, const char *target)
{
    const struct origin origin = {.name = "--explain"};
    const struct inquiry inquiry = {context, plan, compile_policy(context, &plan->rules).policy, &origin};
    struct answer answer;
    if (!inquiry_answer(&inquiry, op, target, &answer))
        return EXIT_UNUSABLE;
    printf("%s %s\n", answer.allowed ? "allowed" : "denied", describe(context, &answer));
    if (!explain_for_domains(&inquiry, answer.question.op, op, target))
        return EXIT_UNUSABLE;
    return answer.allowed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int check_expectations(struct context *context, const struct plan *plan, const char *profile)
{
    struct inquiry inquiry = {context, plan, compile_policy(context, &plan->rules).policy, NULL};
    size_t met = 0;
    for (size_t i = 0; i < plan->expectations.count; i++) {
        const struct expectation *expected = &plan->expectations.items[i];
        struct answer answer;
        inquiry.origin = &expected->origin;
        if (!inquiry_answer(&inquiry, expected->op, expected->target, &answer))
            return EXIT_UNUSABLE;
        if (answer.allowed == expected->allowed)
            met++;
        else
            printf("%s: expected to %s %s\n", origin_text(context, &expected->origin),
                   expected->allowed ? "allow" : "deny", describe(context, &answer));
    }
    printf("%s: valid; %zu of %zu expectations hold\n", printable(context, profile), met,
           plan->expectations.count);
    return met == plan->expectations.count ? EXIT_SUCCESS : EXIT_FAILURE;
}
