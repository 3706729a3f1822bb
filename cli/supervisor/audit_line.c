#include "cli/supervisor/audit_line.h"

#include "cli/profile/calls.h"
#include "cli/supervisor/json.h"
#include "policy/advice.h"

#include <string.h>
#include <time.h>

#define REASON_SIZE 4096

static const char *text_or_null(struct context *context, const char *text)
{
    return text == NULL || *text == '\0' ? "null" : json_string(context, text, strlen(text), NULL);
}

static const char *now(struct context *context)
{
    struct timespec time = {0};
    struct tm parts;
    char seconds[32] = "";
    if (clock_gettime(CLOCK_REALTIME, &time) == 0 && gmtime_r(&time.tv_sec, &parts) != NULL)
        strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", &parts);
    return format(context, "%s.%06ldZ", seconds, time.tv_nsec / 1000);
}

/* With a comma after each field. */
static const char *target_fields(struct context *context, const struct record *record)
{
    if (!record->refusal && record->op == OP_SYSCALL)
        return "";
    bool lossy = false;
    const char *key = record->refusal ? "what" : operation_right(record->op) != 0 ? "path" : "address";
    const char *fields =
        format(context, "\"%s\":%s,", key, json_string(context, record->target, record->length, &lossy));
    if (!lossy)
        return fields;
    text_buffer hex = {0};
    for (size_t i = 0; i < record->length; i++)
        append_text(context, &hex, format(context, "%02x", (uint8_t)record->target[i]), 2);
    return format(context, "%s\"hex\":\"%s\",", fields, hex.items);
}

const char *audit_line(struct context *context, const struct record *record)
{
    static const char *const verdicts[] = {
        [OUTCOME_DENIED] = "denied", [OUTCOME_PERMITTED] = "permitted", [OUTCOME_KILLED] = "killed"};
    char reason[REASON_SIZE];
    const char *rule = record->rule[0] != '\0' ? record->rule : NULL;
    advice_reason(reason, sizeof reason, (struct question){record->op, record->target, record->length}, rule);
    return format(context,
                  "{\"version\":1,\"time\":\"%s\",\"pid\":%d,\"program\":%s,\"syscall\":%s,\"op\":\"%s\",%s"
                  "\"rule\":%s,\"verdict\":\"%s\",\"reason\":%s}\n",
                  now(context), record->pid,
                  json_string(context, record->program, strlen(record->program), NULL),
                  text_or_null(context, call_name((uint32_t)record->call)),
                  record->refusal ? "other" : operation_name(record->op), target_fields(context, record),
                  text_or_null(context, record->refusal ? "lzbox" : rule), verdicts[record->outcome],
                  text_or_null(context, record->refusal ? rule : reason));
}
