/* Reads small fields through a reader, a block at a time. Private to the scanner.
 *
 * A failure sticks and later fields read as zero, so a parser checks `failed` once, before it trusts a
 * result. A cursor makes at most CURSOR_READS_MAX reads, which bounds what a hostile table can cost. */
#ifndef LZBOX_SCANNER_CURSOR_H
#define LZBOX_SCANNER_CURSOR_H

#include "scanner/reader.h"

#define CURSOR_BLOCK 2048
#define CURSOR_READS_MAX 2048

struct cursor {
    uint64_t position; /* of the next field; assign to it to seek */
    bool failed;
    const struct reader *reader;
    uint32_t reads;          /* how many it has made */
    uint64_t block_position; /* where `block` was read from */
    size_t block_size;       /* how much of `block` is valid */
    uint8_t block[CURSOR_BLOCK];
};

void cursor_init(struct cursor *cursor, const struct reader *reader, uint64_t position);

/* Points `bytes` at up to `size` bytes, valid until the cursor's next use. Returns how many; does not
 * advance. */
size_t cursor_peek(struct cursor *cursor, size_t size, const uint8_t **bytes);

void cursor_copy(struct cursor *cursor, void *field, size_t size);

/* A little-endian number of 1 to 8 bytes. */
uint64_t cursor_number(struct cursor *cursor, size_t size);

#endif
