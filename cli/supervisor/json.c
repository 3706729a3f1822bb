#include "cli/supervisor/json.h"

#include "runtime/printable.h"

#define REPLACEMENT 0xfffdU

const char *json_string(struct context *context, const char *bytes, size_t length, bool *lossy)
{
    text_buffer text = {0};
    append_text(context, &text, "\"", 1);
    for (size_t at = 0; at < length;) {
        const uint8_t byte = (uint8_t)bytes[at];
        const size_t count = printable_length((const uint8_t *)bytes + at, length - at);
        if (byte == '"' || byte == '\\')
            append_text(context, &text, "\\", 1);
        append_text(context, &text, bytes + at, count);
        if (count == 0)
            append_text(context, &text, format(context, "\\u%04x", byte < 0x80 ? byte : REPLACEMENT), 6);
        if (count == 0 && byte >= 0x80 && lossy != NULL)
            *lossy = true;
        at += count > 0 ? count : 1;
    }
    append_text(context, &text, "\"", 1);
    return text.items;
}
