/* Inputs for the scanner's unit tests and fuzz targets: a reader over a buffer, and seeded random numbers. */
#ifndef LZBOX_TESTS_SCANNER_INPUT_H
#define LZBOX_TESTS_SCANNER_INPUT_H

#include "runtime/string.h"
#include "scanner/reader.h"

struct buffer {
    struct reader reader;
    const uint8_t *bytes;
    size_t size;
    uint64_t address; /* the position of the first byte */
    size_t reads;
};

static inline size_t buffer_read(const struct reader *self, uint64_t position, void *out, size_t size)
{
    struct buffer *buffer = (struct buffer *)(uintptr_t)self->source;
    const uint64_t offset = position - buffer->address;

    buffer->reads++;
    if (offset >= buffer->size)
        return 0;
    if (size > buffer->size - offset)
        size = buffer->size - offset;
    memcpy(out, buffer->bytes + offset, size);
    return size;
}

static inline const struct reader *buffer_init(struct buffer *buffer, const void *bytes, size_t size,
                                               uint64_t address)
{
    *buffer = (struct buffer){{buffer_read, (uintptr_t)buffer}, bytes, size, address, 0};
    return &buffer->reader;
}

/* A linear congruential generator, of which only the top half is good. */
static inline uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(((*seed >> 32) * limit) >> 32);
}

#endif
