#include "cli/supervisor/trace_text.h"

#include <inttypes.h>
#include <string.h>

/* printf would take most of the supervisor's time. */
void trace_put_decimal(FILE *out, uint64_t value)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + value % 10);
    while ((value /= 10) != 0);
    fwrite(digits + start, 1, sizeof digits - start, out);
}

void trace_put_signed(FILE *out, int64_t value)
{
    if (value < 0)
        putc('-', out);
    trace_put_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void trace_put_pointer(FILE *out, uint64_t value)
{
    if (value == 0)
        fputs("NULL", out);
    else
        fprintf(out, "%#" PRIx64, value);
}

void trace_put_quoted(FILE *out, const void *text, size_t size, bool cut)
{
    const uint8_t *bytes = text;
    static const char special[] = "\"\\\t\n\v\f\r";
    static const char letters[] = "\"\\tnvfr";
    putc('"', out);
    for (size_t i = 0; i < size; i++) {
        const char *found = memchr(special, bytes[i], sizeof special - 1);
        const bool before_digit = i + 1 < size && bytes[i + 1] >= '0' && bytes[i + 1] <= '9';
        if (found != NULL)
            fprintf(out, "\\%c", letters[found - special]);
        else if (bytes[i] >= ' ' && bytes[i] <= '~')
            putc(bytes[i], out);
        else if (bytes[i] == 0 && !before_digit)
            fputs("\\0", out);
        else
            fprintf(out, "\\%0*o", before_digit ? 3 : 1, bytes[i]);
    }
    fputs(cut ? "\"..." : "\"", out);
}
