/* The search that .eh_frame_hdr and Go's function table share. Private to the scanner. */
#ifndef LZBOX_SCANNER_SORTED_H
#define LZBOX_SCANNER_SORTED_H

#include "scanner/reader.h"

struct sorted_entry {
    int32_t key, value;
};

/* Finds the last of the `count` entries at `table` whose key is at most `key`, in at most 32 reads. */
static inline bool sorted_find(const struct reader *memory, uint64_t table, uint32_t count, int64_t key,
                               struct sorted_entry *entry)
{
    uint32_t low = 0;
    uint32_t high = count;

    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        struct sorted_entry probe;
        if (!reader_exact(memory, table + middle * sizeof(probe), &probe, sizeof(probe)))
            return false;
        if (probe.key <= key) {
            *entry = probe;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low != 0;
}

#endif
