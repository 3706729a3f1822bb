/* The results of scanning the libraries that nearly every program maps. They pass from monitor to monitor, so
 * that a later execve in the sandbox need not read libc again. Guarded by code_lock. */
#ifndef LZBOX_MONITOR_CODE_KNOWN_H
#define LZBOX_MONITOR_CODE_KNOWN_H

#include "monitor/code/region.h"
#include "scanner/decode.h"

#define KNOWN_MAX 4
#define KNOWN_TRAPS 2

/* A part of a file that the sandbox cannot change. */
struct code_identity {
    uint64_t device, inode, file_size, changed_seconds, changed_nanoseconds, offset, size;
};

/* Addresses count from the start of the mapping. All the traps are on one page. */
struct known_code {
    struct code_identity identity;
    struct function_tables functions;
    struct instruction traps[KNOWN_TRAPS];
    uint64_t trap_count;
};

extern struct known_code known_code[KNOWN_MAX];

/* For code that has just been scanned and mapped from its file as `region`. */
void known_remember(const struct code_identity *identity, const struct region *region);

/* Maps the code without a scan. False if it is not known, or has executable neighbours. */
bool known_map(const struct code_identity *identity, int32_t fd, uint64_t address);

#endif
