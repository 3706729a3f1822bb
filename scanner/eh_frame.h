/* Function starts from unwind tables. Both return 0 where they do not know. They see only the records of
 * signal frames, or only the others. Private to the scanner. */
#ifndef LZBOX_SCANNER_EH_FRAME_H
#define LZBOX_SCANNER_EH_FRAME_H

#include "scanner/function.h"

/* Bisects the index in .eh_frame_hdr. */
uint64_t eh_frame_search(const struct function_table *table, const struct reader *memory, uint64_t address,
                         bool signal_frames);

/* Walks .eh_frame itself, for as many megabytes as a cursor allows. */
uint64_t eh_frame_walk(const struct function_table *table, const struct reader *memory, uint64_t address,
                       bool signal_frames);

#endif
