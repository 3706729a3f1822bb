/* Makes the program's memory executable. Each function needs code_lock, and returns 0 or a negative errno. */
#ifndef LZBOX_MONITOR_CODE_H
#define LZBOX_MONITOR_CODE_H

#include "monitor/region.h"

/* Replaces what is at `address` with code from a claimed descriptor. */
int64_t code_from_file(uint64_t address, uint64_t size, int32_t fd, uint64_t offset);

/* Makes readable memory executable, as a copy. `old` is what is listed there. */
int64_t code_from_memory(const struct region *old);

/* Scans and lists the vDSO. False if it holds a banned sequence. */
bool code_adopt_vdso(uint64_t address);

#endif
