/* What scans have found in files that the sandbox cannot change, so that no process of it reads one twice.
 *
 * The results are extended attributes of the image's memfd. Every monitor reaches those without a descriptor,
 * and they end with the sandbox. The program cannot set one, for the same reason that it cannot read the
 * image. A kernel before 6.6 has no such attributes, and then every file is scanned each time. Needs
 * code_lock. */
#ifndef LZBOX_MONITOR_CODE_SCAN_CACHE_H
#define LZBOX_MONITOR_CODE_SCAN_CACHE_H

#include "monitor/code/staging.h"
#include "scanner/decode.h"

#define SCAN_CACHE_TRAPS 2
#define SCAN_CACHE_PAGES 64

/* A range within one version of a file: `offset` and `size` are the mapping's. */
struct code_identity {
    uint64_t device, inode, file_size, changed_seconds, changed_nanoseconds, offset, size;
};

/* Addresses and pages count from the start of the mapping. */
struct scan_result {
    struct code_identity identity;
    struct function_tables functions;
    uint32_t page_count;
    uint32_t pages[SCAN_CACHE_PAGES]; /* each banned sequence has a byte on one of these */
    bool only_traps;                  /* these are all the fixups, and they lie on one page */
    uint32_t trap_count;
    struct instruction traps[SCAN_CACHE_TRAPS]; /* the intended WRPKRUs and XRSTORs */
    char name[192];                             /* by which the file was first mapped; empty if too long */
};

/* Records the scan of an immutable file that has just been installed as `region`. */
void scan_cache_remember(const struct code_identity *identity, const struct staging *staging,
                         const struct region *region);

/* False if no scan of that part of that version of the file is recorded. */
bool scan_cache_find(const struct code_identity *identity, struct scan_result *code);

/* Maps the code as `region`, without staging it. False if it needs other fixups than traps, or has executable
 * neighbours.
 */
bool scan_cache_map(const struct scan_result *found, int32_t fd, struct region *region);

#endif
