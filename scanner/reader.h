/* Where the parsers get their bytes: a file, the program's memory or a buffer. The bytes are hostile, and may
 * differ between two reads. A read can cost a system call, so parsers read in blocks. */
#ifndef LZBOX_SCANNER_READER_H
#define LZBOX_SCANNER_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reader {
    /* Copies up to `size` bytes and returns how many: fewer only where the readable bytes end. */
    size_t (*read)(const struct reader *self, uint64_t position, void *buffer, size_t size);
    uint64_t source; /* for `read` to use */
};

static inline bool reader_exact(const struct reader *reader, uint64_t position, void *buffer, size_t size)
{
    return reader->read(reader, position, buffer, size) == size;
}

#endif
