/* The formatting and parsing of format.h. */
#include "runtime/format.h"

#include "runtime/printable.h"

#include <stdbool.h>

static const char digits[] = "0123456789abcdef";

struct output {
    char *text;
    size_t length, limit;
};

static void put(struct output *out, char letter)
{
    if (out->length < out->limit)
        out->text[out->length++] = letter;
}

static void put_number(struct output *out, uint64_t value, uint32_t base)
{
    char reversed[20];
    size_t count = 0;
    do {
        reversed[count++] = digits[value % base];
        value /= base;
    } while (value != 0);
    while (count > 0)
        put(out, reversed[--count]);
}

size_t format_list(char *text, size_t size, const char *pattern, va_list values)
{
    struct output out = {text, 0, size - 1};
    for (const char *at = pattern; *at != '\0'; at++) {
        if (*at != '%') {
            put(&out, *at);
            continue;
        }
        size_t most = SIZE_MAX;
        if (*++at == '.') {
            most = (size_t)va_arg(values, int);
            at += 2;
        }
        if (*at == 's') {
            const char *string = va_arg(values, const char *);
            for (size_t i = 0; i < most && string[i] != '\0'; i++)
                put(&out, string[i]);
        } else if (*at == 'd') {
            const int64_t value = va_arg(values, int);
            if (value < 0)
                put(&out, '-');
            put_number(&out, value < 0 ? -value : value, 10);
        } else {
            const bool wide = *at == 'l';
            at += wide;
            put_number(&out, wide ? va_arg(values, uint64_t) : va_arg(values, uint32_t),
                       *at == 'x' ? 16 : 10);
        }
    }
    text[out.length] = '\0';
    return out.length;
}

size_t format(char *text, size_t size, const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    const size_t length = format_list(text, size, pattern, values);
    va_end(values);
    return length;
}

size_t format_escaped(char *text, size_t size, const char *raw, size_t length)
{
    struct output out = {text, 0, size};
    for (size_t at = 0; at < length;) {
        size_t count = printable_length((const uint8_t *)raw + at, length - at);
        if (count == 0) {
            const uint8_t byte = (uint8_t)raw[at++];
            put(&out, '\\');
            put(&out, 'x');
            put(&out, digits[byte >> 4]);
            put(&out, digits[byte & 15]);
        }
        for (; count > 0; count--)
            put(&out, raw[at++]);
    }
    return out.length;
}

const char *parse_number(const char *text, uint32_t base, uint64_t *value)
{
    size_t count = 0;
    for (*value = 0; count < 19; count++) {
        const char letter = text[count];
        if (letter >= '0' && letter <= '9')
            *value = *value * base + (letter - '0');
        else if (base == 16 && letter >= 'a' && letter <= 'f')
            *value = *value * base + (letter - 'a' + 10);
        else
            break;
    }
    return count > 0 ? text + count : NULL;
}
