/* Patches that are made when a file's code is mapped: traps at the entries of named functions, and under
 * --rewrite eager the jumps at system call sites. */
#ifndef LZBOX_MONITOR_CODE_FUNCTION_HOOKS_H
#define LZBOX_MONITOR_CODE_FUNCTION_HOOKS_H

#include <stdbool.h>
#include <stdint.h>

/* Needs code_lock. */
void function_hooks_place(uint64_t address, uint64_t size, int32_t fd, uint64_t offset);

/* After a protection fault, with signals unblocked. True if it was at a named function, whose hooks have run.
 */
bool function_hooks_trapped(void);

#endif
