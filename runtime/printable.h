/* Decides which bytes of a name may be shown as they are: valid UTF-8, less the control characters. The
 * program chooses the names, so anything else could forge a line of a report. */
#ifndef LZBOX_RUNTIME_PRINTABLE_H
#define LZBOX_RUNTIME_PRINTABLE_H

#include <stddef.h>
#include <stdint.h>

/* The length of the printable character at `raw`, or 0. */
static inline size_t printable_length(const uint8_t *raw, size_t length)
{
    if (raw[0] < 0x80)
        return raw[0] >= ' ' && raw[0] != 0x7f;
    const size_t count = raw[0] >= 0xf0 ? 4 : raw[0] >= 0xe0 ? 3 : 2;
    if (raw[0] < 0xc2 || raw[0] > 0xf4 || count > length)
        return 0;
    uint32_t point = raw[0] & (0x7f >> count);
    for (size_t i = 1; i < count; i++) {
        if ((raw[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (raw[i] & 0x3f);
    }
    /* These break or reorder a line, or are no characters to a YAML reader. */
    if ((point >= 0x2028 && point <= 0x202e) || point == 0xfeff || point == 0xfffe || point == 0xffff)
        return 0;
    static const uint32_t least[] = {0xa0, 0x800, 0x10000}; /* U+0080 to U+009F are controls too */
    return point >= least[count - 2] && point <= 0x10ffff && (point & ~0x7ffU) != 0xd800 ? count : 0;
}

#endif
