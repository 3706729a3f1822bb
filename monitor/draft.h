/* The one way in which bytes become executable.
 *
 * Code is put together in a draft: fresh pages under the private key. It is scanned there, made read-only,
 * and moved into place with mremap. So no byte can change after its scan, no I/O can be in flight to it, and
 * other threads see a patch whole or not at all. There is one draft at a time, under code_lock. */
#ifndef LZBOX_MONITOR_DRAFT_H
#define LZBOX_MONITOR_DRAFT_H

#include "gate/vector.h"
#include "monitor/region.h"
#include "scanner/banned.h"

#define DRAFT_COPIES_MAX 256

struct draft {
    uint64_t target, size;
    uint8_t *bytes;
    /* A draft that is mapped from a file has anonymous copies of the pages that are patched, because
     * MADV_DONTNEED would bring a file's page back unpatched. Their offsets, in ascending order: */
    bool from_file;
    uint32_t copy_count;
    uint64_t copies[DRAFT_COPIES_MAX];
};

/* Each returns 0 or a negative errno. */
int64_t draft_blank(struct draft *draft, uint64_t target, uint64_t size);
int64_t draft_of_memory(struct draft *draft, uint64_t target, uint64_t size);
int64_t draft_of_file(struct draft *draft, uint64_t target, uint64_t size, int32_t fd, uint64_t offset);
int64_t draft_write(struct draft *draft, uint64_t address, const void *bytes, size_t size);

/* Finds a banned sequence in the draft. `from` is an offset. Needs borrowed vector registers. */
bool draft_find(const struct draft *draft, size_t from, struct banned_hit *hit);

/* Finds one that runs into executable memory on either side, and returns its address, or 0. */
uint64_t draft_find_across(const struct draft *draft, struct banned_hit *hit);

/* Both searches, with vector registers borrowed for them. */
bool draft_is_clean(const struct draft *draft);

/* Makes a draft that has passed both searches executable, as `region`, or with NULL in place of
 * pages that are listed already. The draft is gone afterwards. */
int64_t draft_install(struct draft *draft, const struct region *region);
void draft_discard(struct draft *draft);

/* Changes bytes of code that is executable, if the result holds no banned sequence. */
bool draft_patch(uint64_t address, const void *bytes, size_t size);

/* draft_is_clean, then draft_install or draft_discard. */
bool draft_install_if_clean(struct draft *draft, const struct region *region);

#endif
