/* Whatever a sandbox sends as records, the supervisor makes printable messages of one line, audit lines of
 * one line, and a learned profile that parses. The first bytes of the input choose how it is cut into
 * records. */
#include "cli/profile/document.h"
#include "cli/supervisor/audit_line.h"
#include "cli/supervisor/learned_text.h"
#include "cli/supervisor/reports.h"
#include "runtime/page.h"
#include "runtime/string.h"

#include <stdlib.h>
#include <unistd.h>

#define HEAD 12 /* bytes of input for the numeric fields of one record */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_one_line(const char *line)
{
    for (const char *at = line; *at != '\0'; at++)
        if (((uint8_t)*at < ' ') != (at[1] == '\0'))
            abort();
}

/* A whole record is too large for the fuzzer to get past its checks by chance. Returns the bytes used. */
static size_t make_record(const uint8_t *data, size_t size, struct record *record)
{
    const size_t rule = lesser(data[0] % 16, size - HEAD);
    *record = (struct record){
        .outcome = data[1] % (OUTCOME_RETURNED + 1),
        .refusal = data[2] & 1,
        .op = data[3] % OP_COUNT,
        .pid = data[4] * 257,
        .tid = getpid(),
        .call = (data[5] | (data[2] & 2) << 7) - 1,
        .error = data[6] % 32,
        .arg = {(uint64_t)(int8_t)data[7], (uint64_t)data[8] * 2, (uint64_t)data[9] * 2,
                (uint64_t)data[10] * 2},
        .length = (uint32_t)lesser(data[11], size - HEAD - rule),
    };
    memcpy(record->rule, data + HEAD, rule);
    memcpy(record->program, data + HEAD, rule);
    memcpy(record->target, data + HEAD + rule, record->length);
    return HEAD + rule + record->length;
}

static void check_learned(struct context *context, const struct observations *seen)
{
    static char program[] = "program";
    struct options options = {.command = (char *const[]){program, NULL}};
    APPEND(context, &options.profiles, "base");
    const struct learned learned = {&options, .proposals = proposals_make(context, seen)};
    const char *text = learned_text(context, &learned);
    learned_update(context, &learned, "files:\n  read: /a\n  write: [/b]\n  exec:\n  - /c\nnetwork: {}");
    if (document_parse(context, &(struct origin){.name = "learned", .folder = "/"}, text, strlen(text)) ==
        NULL)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct record record;
    struct context context = {0};
    struct reports reports = {.lock = PTHREAD_MUTEX_INITIALIZER,
                              .messages = messages_open(&context, false),
                              .restrictions = {.held = UINT64_MAX, .landlock = true, .signal_scope = true}};
    struct messages *shown = messages_open(&context, true);
    struct observations seen = {0};
    reports_take(&reports, data, size);
    for (size_t at = 0; size - at >= HEAD;) {
        at += make_record(data + at, size - at, &record);
        reports_take(&reports, &record, sizeof record);
        if (record.outcome == OUTCOME_RETURNED)
            continue;
        const struct denial denial = denial_from(&context, &record);
        const char *line = messages_take(&context, shown, &denial);
        require_one_line(line != NULL ? line : "\n");
        require_one_line(audit_line(&context, &denial));
        APPEND(&context, &seen, need_from(&context, &record));
    }
    messages_summary(&context, shown);
    check_learned(&context, &seen);
    context_free(&context);
    return 0;
}
