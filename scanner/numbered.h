/* Finds system call sites before they have run, and the number that each most likely has. */
#ifndef LZBOX_SCANNER_NUMBERED_H
#define LZBOX_SCANNER_NUMBERED_H

#include "scanner/reader.h"

/* The next place below `end` that has the bytes of `syscall`, or 0. */
uint64_t numbered_next(const struct reader *memory, uint64_t address, uint64_t end);

/* True if decoding from the function's `start` finds a `syscall` at `address`, with a constant loaded into
 * %eax shortly before it. The instruction is certain; the number is a guess, since jumps are not followed. */
bool numbered_call(const struct reader *memory, uint64_t start, uint64_t address, uint32_t *number);

#endif
