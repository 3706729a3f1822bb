/* Nearly every program names the same ELF loader as the one that starts it. That file passed all checks when
 * this process began, so an execve only has to see that nothing which they depend on has changed. */
#ifndef LZBOX_MONITOR_CALLS_OWN_LOADER_H
#define LZBOX_MONITOR_CALLS_OWN_LOADER_H

#include "monitor/code/names.h"
#include "monitor/core/pin.h"

/* Call this before the program runs. It named its loader by `text`, and that is open as `fd`. `name` may be
 * NULL. */
void own_loader_keep(const char *text, int32_t fd, const struct code_name *name);

/* True if `text` leads to that loader, which is then open in `pin`. After false, check the file in full. */
bool own_loader_open(const char *text, struct pin *pin);

#endif
