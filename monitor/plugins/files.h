/* What plugins share with the supervisor: the channel to their own files (abi/plugin_files.h), and the memory
 * of lz_shared. Both are mapped before the program runs, since their descriptors pass through its table. */
#ifndef LZBOX_MONITOR_PLUGINS_FILES_H
#define LZBOX_MONITOR_PLUGINS_FILES_H

#include <stdbool.h>
#include <stdint.h>

bool files_attach(void);

/* A fork runs between these two, with the channel's lock held. The child gets a copy of the plugins'
 * descriptors. `result` is clone's. */
void files_before_fork(void);
void files_after_fork(int64_t result);

#endif
