/* Running a page out of line: it stays data, each entry into it faults, and the thread goes on in a scanned
 * copy. Each thread has copies of its own, so none is in use while its thread is in the monitor. */
#ifndef LZBOX_MONITOR_CODE_XOL_AREA_H
#define LZBOX_MONITOR_CODE_XOL_AREA_H

#include <stdbool.h>
#include <stdint.h>

#define XOL_SLOTS 64

struct xol_area {
    uint64_t area; /* 0 until the first is needed */
    uint32_t next; /* the one to be replaced */
    struct xol_slot {
        uint64_t entry, hash;
        uint16_t below, span; /* the source that it depends on starts this far below the entry */
        uint16_t marks, uses;
    } copy[XOL_SLOTS];
};

/* Makes the program go on from its saved %rip. False if it is to get its fault after all. `careful`: the page
 * has been seen to write to itself. */
bool xol_enter(bool careful);

/* If the saved %rip is in a copy, puts the registers as they would be in the original. Returns false for a
 * single step that has not reached an instruction boundary of the original. */
bool xol_rewind(bool stepping);

#endif
