/* The bytes that 64-bit mode takes as instruction prefixes. */
#ifndef LZBOX_SCANNER_PREFIX_H
#define LZBOX_SCANNER_PREFIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PREFIX_OPERAND_SIZE 0x66
#define PREFIX_REP 0xf3

static inline bool prefix_is_rex(uint8_t byte)
{
    return (byte & 0xf0) == 0x40;
}

static inline bool prefix_is_legacy(uint8_t byte)
{
    return (byte & 0xe7) == 0x26 /* es, cs, ss, ds */ || (byte & 0xfc) == 0x64 /* fs, gs, the two sizes */ ||
           byte == 0xf0 /* lock */ || (byte & 0xfe) == 0xf2 /* repne, rep */;
}

/* How far before `opcode` the nearest `wanted` stands, in an unbroken run of at most `limit` prefixes; or 0.
 */
static inline size_t prefix_distance(const uint8_t *opcode, size_t limit, uint8_t wanted)
{
    for (size_t distance = 1; distance <= limit; distance++) {
        const uint8_t byte = *(opcode - distance);
        if (byte == wanted)
            return distance;
        if (!prefix_is_legacy(byte) && !prefix_is_rex(byte))
            break;
    }
    return 0;
}

#endif
