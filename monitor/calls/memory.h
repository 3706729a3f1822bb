/* What the loader needs of the memory calls, so that it maps a program under the same rules as the program's
 * own mmap. */
#ifndef LZBOX_MONITOR_CALLS_MEMORY_H
#define LZBOX_MONITOR_CALLS_MEMORY_H

#include <stdint.h>

int64_t memory_map(uint64_t address, uint64_t size, uint64_t protection, uint64_t flags, int32_t fd,
                   uint64_t offset);

/* Lets the program run code on the stack below `top`, which is a multiple of the page size. */
int64_t memory_run_stack(uint64_t top);

#endif
