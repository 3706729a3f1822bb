/* The name of an open folder, also of one that lies deeper than the kernel can tell.
 *
 * Past PATH_MAX, where the rules need it, the name is put together as getcwd(3) does it: by climbing, and
 * searching each parent for the child. A component that no rule could tell from another is written as "_",
 * and a long run of those is cut short. Such a name gets the same verdict as the real one, and fits, but it
 * does not lead to the folder. */
#ifndef LZBOX_MONITOR_PATHS_FOLDER_NAME_H
#define LZBOX_MONITOR_PATHS_FOLDER_NAME_H

#include "abi/operation.h"

#include <stdint.h>

/* As descriptor_name. What is too deep and is no folder gives -ENAMETOOLONG. A folder behind a
 * private one gives -EACCES: the monitor holds those at times, and another thread can copy its descriptor
 * with dup, which is a free call. */
int64_t folder_name(int32_t fd, char name[NAME_SIZE]);

#endif
