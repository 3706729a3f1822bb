/* What keeps the program from using the monitor's `syscall` instructions, which the filter lets through. */
#ifndef LZBOX_GATE_BACKEND_H
#define LZBOX_GATE_BACKEND_H

#include <stdint.h>

/* Once a process: an address near the code that makes most of the program's calls. */
void backend_init(uint64_t program_code);

/* On each new thread and process, before the program runs on it. Returns 0 or a negative errno. */
int64_t backend_arm(void);

#endif
