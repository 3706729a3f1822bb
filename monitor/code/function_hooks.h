/* Traps at the entries of the functions that plugins name. The symbol tables are the program's, so a hook is
 * no security boundary, and every patch is scanned like any other code. monitor/plugins/ runs the hooks. */
#ifndef LZBOX_MONITOR_CODE_FUNCTION_HOOKS_H
#define LZBOX_MONITOR_CODE_FUNCTION_HOOKS_H

#include <stdint.h>

/* A file's code has just been mapped. Also starts eager rewriting, which needs the same headers. The caller
 * holds code_lock. */
void function_hooks_place(uint64_t address, uint64_t size, int32_t fd, uint64_t offset);

/* Returns a bit for each of settings.hooks->functions that starts at `address`. If there is one, `stub` gets
 * the place where the function's first instruction now runs. Takes code_lock. */
uint64_t function_hooks_at(uint64_t address, uint64_t *stub);

#endif
