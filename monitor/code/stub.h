/* The pages that stubs lie in. They are ordinary scanned code, outside the monitor and within a jump's reach
 * of their sites. The monitor trusts nothing that a stub does. */
#ifndef LZBOX_MONITOR_CODE_STUB_H
#define LZBOX_MONITOR_CODE_STUB_H

#include "monitor/code/site.h"

#define JUMP_REACH (UINT64_C(2) << 30)

/* Before the program is loaded. Keeps stubs out of the room into which its stack may grow. */
void stub_init(uint64_t stack, uint64_t vdso);

/* Where to ask the kernel for `size` bytes of an ELF file, or 0 for anywhere. A short jump may have to lead
 * upwards, so where mappings begin close to the stack's room, code goes a jump's reach lower. */
uint64_t stub_hint(uint64_t size);

/* Writes the site's stub where the plan allows, and fills in its place. Needs code_lock. */
bool stub_make(struct site *site, const struct patch_plan *plan);

/* True if the address lies in a page of stubs. Needs no lock. */
bool stub_page_holds(uint64_t address);

#endif
