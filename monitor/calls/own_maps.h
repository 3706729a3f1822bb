/* Gives a process its own /proc/PID/maps with the names of its code filled in; see monitor/code/names.h. */
#ifndef LZBOX_MONITOR_CALLS_OWN_MAPS_H
#define LZBOX_MONITOR_CALLS_OWN_MAPS_H

#include <stdint.h>

/* The program has opened `name` as `fd`. If that is its own maps, this puts a sealed memfd with the snapshot
 * under the same number. If any step fails, the program keeps the kernel's file. */
void own_maps_replace(const char *name, int32_t fd, uint64_t flags);

#endif
