/* The files that code came from. A copy or a patched page is anonymous memory, which the kernel's
 * /proc/PID/maps shows without a name, so profilers could not find its symbols. The process's own maps
 * are therefore a snapshot in which the monitor has filled the names in. A name may be out of date, or that
 * of another link to the file, so whoever opens one must check both the name and the file. */
#ifndef LZBOX_MONITOR_CODE_NAMES_H
#define LZBOX_MONITOR_CODE_NAMES_H

#include "monitor/code/immutable.h"

struct code_name {
    uint64_t device, inode;
    char path[];
};

/* Returns a record that lasts as long as the program, or NULL if there is no room. Needs code_lock. */
const struct code_name *names_keep(const struct code_file *file);

/* Reads the kernel's maps from one pinned descriptor, and writes the snapshot to another. Takes code_lock. */
bool names_fill_in(int32_t from, int32_t to);

#endif
