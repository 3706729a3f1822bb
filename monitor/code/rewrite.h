/* Lazy rewriting: a site that keeps trapping gets a jump to a stub. This is only for speed; a site that
 * cannot be patched safely goes on trapping. */
#ifndef LZBOX_MONITOR_CODE_REWRITE_H
#define LZBOX_MONITOR_CODE_REWRITE_H

#include <stdbool.h>
#include <stdint.h>

/* The ELF loader makes a few dozen calls and is done, so its sites must trap more often to count as hot. */
void rewrite_defer(uint64_t start, uint64_t end);

/* The `syscall` instruction at this address has trapped. */
void rewrite_count(uint64_t address);

/* Patches a site that has not run yet. Needs code_lock, and borrowed vector registers and %fs. */
void rewrite_now(uint64_t address, uint64_t function);

/* A stub has come through the gate, with an index that is not yet checked. Sets the saved %rip. Returns true
 * if the site is a `syscall`, which the caller is to run; an XRSTOR has been emulated. */
bool rewrite_entered(uint32_t index);

/* The program has had a protection fault. True if a trap stands there for an instruction, which is now done.
 */
bool rewrite_trapped(void);

/* monitor_rewind, for stubs and the gate's entry. */
bool rewrite_rewind(uint32_t index, bool stepping);

/* For --site-counts, before the process exits or runs another program: writes the counts, and clears them. */
void rewrite_report(void);

#endif
