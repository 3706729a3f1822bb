/* Fixups remove banned sequences from code that is about to become executable. No fixup is trusted to have
 * worked: the search goes back over each patch, and a page that still has a hit stays data. */
#ifndef LZBOX_MONITOR_CODE_FIXUP_H
#define LZBOX_MONITOR_CODE_FIXUP_H

#include "monitor/code/site.h"
#include "monitor/code/staging.h"

/* Searches the staged code and its borders. Afterwards no banned sequence is left in its pages, apart from
 * those that it has set aside to stay data. `tables` reads the function tables. Adds a site for each patch.
 * The caller holds code_lock. */
void fixup_apply_all(struct staging *staging, const struct function_tables *functions,
                     const struct reader *tables);

/* Does what an intended WRPKRU or XRSTOR would have done, less its effect on PKRU, and steps past it. */
void fixup_emulate(const struct instruction *instruction);

/* Returns the program's saved register with that hardware number, or NULL if there is none. */
uint64_t *program_register(uint8_t number);

#endif
