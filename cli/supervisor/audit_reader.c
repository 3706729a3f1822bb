#include "cli/supervisor/audit_reader.h"

#include "cli/launch/capabilities.h"
#include "cli/profile/calls.h"
#include "cli/profile/document.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Returns "" for a field that is missing or null. */
static const char *field(const struct value *line, const char *name)
{
    const struct value *value = document_member(line, name);
    return value != NULL && value->kind == VALUE_TEXT ? value->text : "";
}

static struct question decode_hex(struct context *context, enum operation op, const char *hex)
{
    const size_t length = strlen(hex) / 2;
    char *bytes = allocate(context, length + 1);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return (struct question){op, bytes, length};
}

static bool read_need(struct context *context, const struct value *line, enum operation op,
                      struct unmet_need *need)
{
    const char *target = field(line, op == OP_SYSCALL           ? "syscall"
                                     : operation_right(op) != 0 ? "path"
                                                                : "address");
    const char *rule = field(line, "rule");
    uint32_t call = 0;
    *need = (struct unmet_need){
        .question = *field(line, "hex") != '\0' ? decode_hex(context, op, field(line, "hex"))
                                                : (struct question){op, target, strlen(target)},
        .denied_by = *rule != '\0' ? rule : NULL,
        .pid = (int32_t)strtol(field(line, "pid"), NULL, 10),
        .call = call_number(context, field(line, "syscall"), NULL, &call) ? (int32_t)call : NO_CALL,
        .creation = *field(line, "temporary") != '\0' ? CREATED_AS_MKSTEMP : NOT_CREATED,
    };
    return need->question.length > 0 && need->question.length < NAME_SIZE;
}

/* JSON is YAML, so the parser of profiles reads a line. Returns false if the line is no record. */
static bool read_line(struct context *context, const char *text, struct learner *learner)
{
    const struct value *line = document_parse(context, &(struct origin){.name = ""}, text, strlen(text));
    if (line == NULL || line->kind != VALUE_MAPPING || strcmp(field(line, "version"), "1") != 0 ||
        *field(line, "op") == '\0')
        return false;
    uint64_t capabilities = 0;
    if (*field(line, "capability") != '\0' &&
        capabilities_add(context, &(struct entry){.text = field(line, "capability"), .origin.name = ""},
                         &capabilities))
        learn_capabilities(learner, capabilities);
    for (enum operation op = 0; op < OP_COUNT; op++) {
        struct unmet_need need;
        if (strcmp(field(line, "op"), operation_name(op)) != 0)
            continue;
        if (!read_need(context, line, op, &need))
            return false;
        learn_need(learner, &need);
    }
    return true;
}

bool audit_read(struct context *context, const char *name, struct learner *learner)
{
    FILE *file = fopen(name, "re");
    if (file == NULL)
        return FAIL(context, NULL, "cannot read the audit log %s: %s", name, strerror(errno));
    char *text = NULL;
    size_t size = 0;
    size_t lines = 0;
    size_t bad = 0;
    size_t first_bad = 0;
    while (getline(&text, &size, file) >= 0) {
        struct context scratch = {0};
        lines++;
        if (text[strspn(text, " \r\n")] != '\0' && !read_line(&scratch, text, learner) && bad++ == 0)
            first_bad = lines;
        context_free(&scratch);
    }
    const int error = ferror(file) ? errno : 0;
    free(text);
    fclose(file);
    if (error != 0)
        return FAIL(context, NULL, "cannot read the audit log %s: %s", name, strerror(error));
    if (bad > 0 && bad == lines)
        return FAIL(context, NULL, "%s:1: this is not an audit log: no line is a record of version 1", name);
    if (bad > 0)
        fprintf(stderr, "lzbox: %s:%zu: this line is no audit record; %zu such in all are left out\n",
                printable(context, name), first_bad, bad);
    return true;
}
