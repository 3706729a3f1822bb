/* What the monitor reads from /proc about its own process. The sandbox can mount nothing, so /proc stays the
 * procfs that the command has checked. */
#ifndef LZBOX_MONITOR_CORE_PROCFS_H
#define LZBOX_MONITOR_CORE_PROCFS_H

#include "abi/operation.h"

#include <stdbool.h>
#include <stdint.h>

/* Writes a path that leads to the very file of a descriptor, or of AT_FDCWD. */
#define DESCRIPTOR_PATH_SIZE 40
void descriptor_path(int32_t fd, char path[DESCRIPTOR_PATH_SIZE]);

/* A path that leads to the monitor's image. */
const char *image_path(void);

/* Reads the name of a pinned descriptor or of AT_FDCWD, and returns its length or a negative errno. The name
 * of what is no file, such as a pipe, does not start with a slash. */
int64_t descriptor_name(int32_t fd, char name[NAME_SIZE]);

/* Returns what follows /proc/PID in a name below the process's own entry, or NULL. */
const char *own_proc_entry(const char *name);

/* The links below /proc/PID, which the kernel calls magic. */
enum proc_link {
    PROC_NONE,
    PROC_OTHER,
    PROC_NAMESPACE,
    PROC_OWN_DESCRIPTOR,
    PROC_OWN_EXE,
    PROC_OWN_CWD,
    PROC_OWN_ROOT
};

/* Tells by its name what kind a link is. For PROC_OWN_DESCRIPTOR, `fd` gets the number. */
enum proc_link proc_link_at(const char *name, int32_t *fd);

/* True if the descriptor is on a procfs, wherever that is mounted, or if that cannot be told. */
bool on_procfs(int32_t fd);

#endif
