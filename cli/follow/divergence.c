#include "cli/follow/divergence.h"

#include "abi/syscall_table.h"

#include <inttypes.h>
#include <string.h>

static const char *call_name(struct context *context, uint32_t number)
{
    return *syscall_row(number)->name != '\0' ? syscall_row(number)->name
                                              : format(context, "call %u", number);
}

static const char *step_text(struct context *context, uint64_t message, uint32_t number)
{
    switch (message) {
    case LZ_MESSAGE_START:
        return "starts";
    case LZ_MESSAGE_CALL:
        return format(context, "calls %s", call_name(context, number));
    case LZ_MESSAGE_RESULT:
        return format(context, "returns from %s", call_name(context, number));
    case LZ_MESSAGE_SIGNAL:
        return "handles a signal";
    case LZ_MESSAGE_RDTSC:
        return "runs RDTSC";
    default:
        return "runs another program";
    }
}

static const char *quoted(struct context *context, const uint8_t *bytes, uint32_t length)
{
    text_buffer text = {0};
    for (uint32_t i = 0; i < length && i < LZ_EXCERPT; i++) {
        const uint8_t byte = bytes[i];
        const char *shown = byte == '\n'                  ? "\\n"
                            : byte == '\r'                ? "\\r"
                            : byte == '"' || byte == '\\' ? format(context, "\\%c", byte)
                            : byte < ' ' || byte > '~'    ? format(context, "\\x%02x", byte)
                                                          : format(context, "%c", byte);
        append_text(context, &text, shown, strlen(shown));
    }
    return format(context, "\"%s\"", text.count != 0 ? text.items : "");
}

static const char *side_text(struct context *context, const struct lz_divergence *divergence, size_t side)
{
    const int64_t value = (int64_t)divergence->value[side];
    switch (divergence->difference) {
    case LZ_OTHER_STEP:
        return step_text(context, divergence->value[side], divergence->number[side]);
    case LZ_OTHER_ARGUMENT:
        return format(context, "has %" PRId64, value);
    case LZ_OTHER_SIZE:
        return format(context, "has %" PRId64 " bytes", value);
    case LZ_OTHER_BYTES:
        return format(context, "has %s", quoted(context, divergence->excerpt[side], divergence->length));
    default:
        return value >= 0 ? "succeeds" : format(context, "fails (%s)", strerror((int)(0 - (uint64_t)value)));
    }
}

const char *divergence_text(struct context *context, const struct lz_divergence *divergence, bool is_replay)
{
    const char *place = format(context, ", at %s", call_name(context, divergence->number[1]));
    if (divergence->difference == LZ_OTHER_STEP)
        place = "";
    else if (divergence->difference != LZ_OTHER_RESULT)
        place = format(context, "%s, argument %u", place, divergence->index + 1);
    if (divergence->difference == LZ_OTHER_BYTES)
        place = format(context, "%s, byte %" PRIu64, place, divergence->value[0]);
    const char *fault = divergence->fault != 0 ? sigabbrev_np(divergence->fault) : NULL;
    const char *cause = fault != NULL ? format(context, "crashed with SIG%s, and its handler ", fault) : "";
    return format(context, "%sdiverged in process %d%s: the %s %s, and the %s %s", cause, divergence->pid,
                  place, is_replay ? "recording" : "leader", side_text(context, divergence, 0),
                  is_replay ? "replay" : "follower", side_text(context, divergence, 1));
}
