/* What /proc/self/exe stands for. The real link leads to the monitor's image.
 *
 * The monitor keeps no descriptor, so it keeps the program's file as a read-only mapping in the program's
 * memory. The kernel names that mapping after the file, through renames and after an unlink. */
#ifndef LZBOX_MONITOR_PATHS_OWN_EXE_H
#define LZBOX_MONITOR_PATHS_OWN_EXE_H

#include "abi/operation.h"
#include "monitor/core/pin.h"

struct own_exe_range {
    uint64_t start, end;
};

/* Call this before the program is loaded, so that tools which search /proc/self/maps find the program first.
 * The caller must keep the program from changing the range. */
struct own_exe_range own_exe_keep(int32_t fd);

/* This lasting name serves where the kernel gives none, as for a file that is too deep. */
void own_exe_set_name(const char *name);

/* Writes the host's name for the file, as the kernel's link would give it. Returns its length, which is 0
 * before a program has been loaded. */
size_t own_exe_name(char name[NAME_SIZE]);

/* For a file that has no name any more: pins a sealed memfd with its content. Returns 0 or a negative errno.
 */
int64_t own_exe_copy(struct pin *pin);

#endif
