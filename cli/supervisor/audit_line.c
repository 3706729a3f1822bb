#include "cli/supervisor/audit_line.h"

#include "cli/profile/calls.h"
#include "cli/supervisor/json.h"
#include "policy/advice.h"

#include <string.h>
#include <time.h>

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
static const char *target_fields(struct context *context, const struct denial *denial)
{
    const struct question *question = &denial->question;
    if (!denial->other && question->op == OP_SYSCALL)
        return "";
    bool lossy = false;
    const char *key = denial->other ? "what" : operation_right(question->op) != 0 ? "path" : "address";
    const char *fields =
        format(context, "\"%s\":%s,", key, json_string(context, question->target, question->length, &lossy));
    if (!lossy)
        return fields;
    text_buffer hex = {0};
    for (size_t i = 0; i < question->length; i++)
        append_text(context, &hex, format(context, "%02x", (uint8_t)question->target[i]), 2);
    return format(context, "%s\"hex\":\"%s\",", fields, hex.items);
}

const char *audit_line(struct context *context, const struct denial *denial)
{
    static const char *const verdicts[] = {
        [OUTCOME_DENIED] = "denied", [OUTCOME_PERMITTED] = "permitted", [OUTCOME_KILLED] = "killed"};
    const struct record *record = denial->record;
    return format(
        context,
        "{\"version\":1,\"time\":\"%s\",\"pid\":%d,\"program\":%s,%s\"syscall\":%s,\"op\":\"%s\",%s%s%s"
        "\"rule\":%s,\"verdict\":\"%s\",\"reason\":%s}\n",
        now(context), record->pid, json_string(context, record->program, strlen(record->program), NULL),
        record->domain[0] != '\0' ? format(context, "\"domain\":%s,", text_or_null(context, record->domain))
                                  : "",
        text_or_null(context, call_name((uint32_t)record->call)),
        denial->other ? "other" : operation_name(denial->question.op), target_fields(context, denial),
        denial->is_temporary ? "\"temporary\":true," : "",
        denial->capability != NULL ? format(context, "\"capability\":\"%s\",", denial->capability) : "",
        text_or_null(context, denial->rule), verdicts[denial->outcome],
        text_or_null(context, denial->reason));
}
