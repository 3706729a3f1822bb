#include "cli/supervisor/reports.h"

#include "cli/supervisor/audit_line.h"
#include "cli/supervisor/outlet.h"

#include <string.h>
#include <syslog.h>

/* Under --no-mpk the program can forge a record, and this process is outside the sandbox: trust no field. */
static bool copy_record(struct record *copy, const void *bytes, size_t size)
{
    const size_t head = offsetof(struct record, target);
    if (size < head || size > sizeof *copy)
        return false;
    memcpy(copy, bytes, size);
    if (copy->length > size - head || copy->length >= sizeof copy->target || (uint32_t)copy->op >= OP_COUNT ||
        (uint32_t)copy->outcome > OUTCOME_RETURNED)
        return false;
    copy->target[copy->length] = '\0';
    copy->rule[sizeof copy->rule - 1] = '\0';
    copy->program[sizeof copy->program - 1] = '\0';
    copy->domain[sizeof copy->domain - 1] = '\0';
    return true;
}

static bool record_denial(struct context *context, const struct reports *reports, const struct denial *denial)
{
    if (reports->audit == NULL && !reports->syslog)
        return true;
    const char *line = audit_line(context, denial);
    if (reports->syslog) {
        openlog("lzbox", 0, LOG_AUTH);
        syslog(LOG_WARNING, "%.*s", (int)strlen(line) - 1, line);
    }
    return reports->audit == NULL || audit_write(reports->audit, line);
}

static enum record_answer pass_on(struct context *context, struct reports *reports,
                                  const struct record *record)
{
    const bool is_expected =
        reports->learner != NULL && record->outcome == OUTCOME_PERMITTED && !record->own_rules;
    const bool has_succeeded = record->outcome == OUTCOME_RETURNED && record->error == 0;
    if (reports->learner != NULL && (is_expected || has_succeeded))
        learn_capabilities(reports->learner, cause_capability_used(context, &reports->restrictions, record));
    if (is_expected) {
        const struct unmet_need need = need_from(context, record);
        learn_need(reports->learner, &need);
    }
    struct denial denial;
    if (record->outcome != OUTCOME_RETURNED)
        denial = denial_from(context, record);
    else if (has_succeeded || !cause_find(context, &reports->restrictions, record, &denial))
        return RECORD_TAKEN;
    const bool recorded = record_denial(context, reports, &denial);
    const bool is_counted = reports->messages != NULL && !is_expected && !record->quiet;
    const char *line = is_counted ? messages_take(context, reports->messages, &denial) : NULL;
    const bool shown = line == NULL || outlet_write(line);
    return !recorded ? RECORD_LOST : shown ? RECORD_TAKEN : RECORD_NOT_SHOWN;
}

enum record_answer reports_take(struct reports *reports, const void *bytes, size_t size)
{
    struct record record;
    if (!copy_record(&record, bytes, size))
        return RECORD_LOST;
    struct context context = {0};
    pthread_mutex_lock(&reports->lock);
    const enum record_answer answer = pass_on(&context, reports, &record);
    pthread_mutex_unlock(&reports->lock);
    context_free(&context);
    return answer;
}

void reports_summarise(struct reports *reports)
{
    struct context context = {0};
    pthread_mutex_lock(&reports->lock);
    if (reports->summary)
        outlet_write(messages_summary(&context, reports->messages));
    pthread_mutex_unlock(&reports->lock);
    context_free(&context);
}

void reports_retry(struct reports *reports)
{
    pthread_mutex_lock(&reports->lock);
    if (reports->audit != NULL)
        audit_retry(reports->audit);
    pthread_mutex_unlock(&reports->lock);
}
