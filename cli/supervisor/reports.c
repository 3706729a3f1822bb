#include "cli/supervisor/reports.h"

#include <string.h>

/* Under --no-mpk the program can forge a record, and this process is outside the sandbox: trust no field. */
static bool copy_record(struct record *copy, const void *bytes, size_t size)
{
    const size_t head = offsetof(struct record, target);
    if (size < head || size > sizeof *copy)
        return false;
    memcpy(copy, bytes, size);
    if (copy->length > size - head || copy->length >= sizeof copy->target || (uint32_t)copy->op >= OP_COUNT ||
        (uint32_t)copy->outcome > OUTCOME_KILLED ||
        ((const uint8_t *)copy)[offsetof(struct record, refusal)] > 1)
        return false;
    copy->target[copy->length] = '\0';
    copy->rule[sizeof copy->rule - 1] = '\0';
    copy->program[sizeof copy->program - 1] = '\0';
    return true;
}

enum record_answer reports_take(struct reports *reports, const void *bytes, size_t size)
{
    struct record record;
    if (!copy_record(&record, bytes, size))
        return RECORD_LOST;
    pthread_mutex_lock(&reports->lock);
    if (reports->learner != NULL)
        learn_note(reports->learner, &record);
    const bool written = reports->audit == NULL || audit_write(reports->audit, &record);
    pthread_mutex_unlock(&reports->lock);
    return written ? RECORD_TAKEN : RECORD_LOST;
}

void reports_retry(struct reports *reports)
{
    pthread_mutex_lock(&reports->lock);
    if (reports->audit != NULL)
        audit_retry(reports->audit);
    pthread_mutex_unlock(&reports->lock);
}
