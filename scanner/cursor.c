/* Buffers the reads of a parser, and counts them. */
#include "scanner/cursor.h"

#include "runtime/string.h"

void cursor_init(struct cursor *cursor, const struct reader *reader, uint64_t position)
{
    cursor->position = position;
    cursor->failed = false;
    cursor->reader = reader;
    cursor->reads = 0;
    cursor->block_position = 0;
    cursor->block_size = 0;
}

size_t cursor_peek(struct cursor *cursor, size_t size, const uint8_t **bytes)
{
    const uint64_t offset = cursor->position - cursor->block_position;
    if (offset <= cursor->block_size && size <= cursor->block_size - offset) {
        *bytes = cursor->block + offset;
        return size;
    }

    *bytes = cursor->block;
    if (cursor->reads == CURSOR_READS_MAX)
        return 0;
    cursor->reads++;
    cursor->block_position = cursor->position;
    cursor->block_size = cursor->reader->read(cursor->reader, cursor->position, cursor->block, CURSOR_BLOCK);
    return size < cursor->block_size ? size : cursor->block_size;
}

void cursor_copy(struct cursor *cursor, void *field, size_t size)
{
    const uint8_t *bytes = NULL;
    if (cursor->failed || cursor_peek(cursor, size, &bytes) != size) {
        cursor->failed = true;
        memset(field, 0, size);
        return;
    }
    memcpy(field, bytes, size);
    cursor->position += size;
}

uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    uint64_t number = 0;
    cursor_copy(cursor, &number, size);
    return number;
}
