#include "cli/supervisor/denial.h"

#include "cli/supervisor/proposed_rules.h"

#include <string.h>

void denial_suggest(struct context *context, const char *rule, struct denial *denial)
{
    if (denial->record->own_rules) { /* no option reaches those */
        const enum operation op = denial->question.op;
        denial->reason = format(context, "add %s to domains.%s.%s.%s", rule, denial->record->domain,
                                op == OP_SYSCALL           ? "syscalls"
                                : operation_right(op) != 0 ? "files"
                                                           : "network",
                                operation_key(op));
        denial->option = NULL;
        return;
    }
    const size_t size = 2 * strlen(rule) + 128;
    char *reason = allocate(context, size);
    const bool is_target = strcmp(rule, denial->question.target) == 0;
    advice_remedy(reason, size, denial->question.op, rule, is_target);
    const char *quote = advice_is_plain(rule) ? "" : "'";
    const char *key = operation_key(denial->question.op);
    denial->reason = reason;
    denial->option =
        denial->question.op == OP_SYSCALL ? NULL : format(context, "--%s %s%s%s", key, quote, rule, quote);
}

struct denial denial_from(struct context *context, const struct record *record)
{
    struct denial denial = {record, record->outcome, record->refusal, record->refusal,
                            .question = {record->op, record->target, record->length}};
    if (record->refusal) {
        denial.rule = "lzbox";
        denial.reason = record->rule;
    } else if (record->rule[0] != '\0') {
        denial.rule = record->rule;
        denial.reason = format(context, "denied by %s", record->rule);
    } else {
        const struct unmet_need need = need_from(context, record);
        denial_suggest(context, proposal_alone(context, &need).rule, &denial);
        denial.is_temporary = name_is_temporary(basename(record->target), need.creation);
    }
    return denial;
}
