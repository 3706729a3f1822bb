/* Patches that are made when a file's code is mapped: traps at the entries of named functions, and under
 * --rewrite eager the jumps at system call sites. */
#ifndef LZBOX_MONITOR_CODE_MARKS_H
#define LZBOX_MONITOR_CODE_MARKS_H

#include <stdbool.h>
#include <stdint.h>

/* Needs code_lock. */
void marks_place(uint64_t address, uint64_t size, int32_t fd, uint64_t offset);

/* After a protection fault, with signals unblocked. True if it was at a named function, whose hooks have run.
 */
bool marks_trapped(void);

#endif
