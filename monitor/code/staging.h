/* The one way in which bytes become executable.
 *
 * Code is put together in a staging area: fresh pages under the private key. It is scanned there, made
 * read-only, and moved into place with mremap. So no byte can change after its scan, no I/O can be in flight
 * to it, and other threads see a patch whole or not at all. Each function needs code_lock. While one staging
 * area is open, one more of up to two pages may be. */
#ifndef LZBOX_MONITOR_CODE_STAGING_H
#define LZBOX_MONITOR_CODE_STAGING_H

#include "gate/vector.h"
#include "monitor/code/region.h"
#include "scanner/banned.h"

#define STAGING_SINGLES_MAX 512

struct staging {
    uint64_t target, size; /* the range of the program's that it will replace */
    uint8_t *bytes;        /* where it lies meanwhile */
    bool from_file;        /* it is a mapping of an immutable file, and not a copy */
    bool all_data;         /* too many pages hold banned bytes to list them, so none becomes executable */
    bool narrowed;         /* every banned sequence is known to have a byte on one of `singles` */
    /* Pages that are moved one by one, in ascending order: those that stay data, and anonymous copies of a
     * file's pages that are patched, since MADV_DONTNEED would bring the file's page back unpatched. */
    uint32_t single_count;
    struct single {
        uint32_t page; /* counted from the start of the area */
        bool data, copied;
    } singles[STAGING_SINGLES_MAX];
};

/* Each returns 0 or a negative errno. The first four open an area: of zeros, with a copy of what is at
 * `target`, with `count` bytes read from a file, or as a mapping of a file. `address` is one in the target.
 */
int64_t staging_blank(struct staging *staging, uint64_t target, uint64_t size);
int64_t staging_of_memory(struct staging *staging, uint64_t target, uint64_t size);
int64_t staging_read(struct staging *staging, uint64_t target, uint64_t size, int32_t fd, uint64_t offset,
                     uint64_t count);
int64_t staging_of_file(struct staging *staging, uint64_t target, uint64_t size, int32_t fd, uint64_t offset);
int64_t staging_write(struct staging *staging, uint64_t address, const void *bytes, size_t size);

/* Spares the search all but these pages, and those that are written. They come from an earlier scan. */
void staging_narrow(struct staging *staging, const uint32_t *pages, uint32_t count);

/* The page at this offset is not to be executable. */
void staging_keep_as_data(struct staging *staging, uint64_t offset);
bool staging_is_data(const struct staging *staging, uint64_t offset);

/* The two searches, which need borrowed vector registers: within the area from the offset `from`, and across
 * its lower or upper border with executable memory. */
bool staging_find(const struct staging *staging, size_t from, struct banned_hit *hit);
bool staging_meets_banned(const struct staging *staging, bool lower);

/* Both searches, with vector registers borrowed for them. */
bool staging_is_clean(const struct staging *staging);

/* Puts an area that has passed both searches in place, listed like `region`, or with NULL in place of pages
 * that must be listed as code already. The area is gone afterwards. */
int64_t staging_install(struct staging *staging, const struct region *region);
void staging_discard(struct staging *staging);

/* staging_is_clean, then staging_install or staging_discard. */
bool staging_install_if_clean(struct staging *staging, const struct region *region);

/* Changes bytes of code that is executable, if the result holds no banned sequence. */
bool staging_patch(uint64_t address, const void *bytes, size_t size);

#endif
