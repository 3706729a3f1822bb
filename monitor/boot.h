/* Takes a process from the monitor's first instruction to the program's. The program does not exist yet, so
 * nothing can race with this code. Any step that fails ends the process before the program runs. */
#ifndef LZBOX_MONITOR_BOOT_H
#define LZBOX_MONITOR_BOOT_H

#include <stdint.h>

/* The first half, which start.S calls on the kernel's initial stack. It puts the image under its key, and
 * gives the thread a context and a monitor stack. */
_Noreturn void boot(uint64_t *stack);

/* The second half, on that stack. It installs the filter, loads the program and sets its registers. */
void boot_finish(void);

#endif
