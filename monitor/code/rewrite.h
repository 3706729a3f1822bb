/* Rewriting: a site gets a jump to a stub once it keeps trapping, or under --rewrite eager when its file is
 * mapped. This is only for speed, so a site that cannot be patched safely goes on trapping. The program can
 * enter a stub or the gate with any registers, and gains only a call that is checked like any other. Each
 * function takes code_lock itself, unless it says otherwise. */
#ifndef LZBOX_MONITOR_CODE_REWRITE_H
#define LZBOX_MONITOR_CODE_REWRITE_H

#include "scanner/elf.h"

/* The ELF loader makes a few dozen calls and is done, so its sites must trap more often to count as hot. */
void rewrite_defer(uint64_t start, uint64_t end);

/* The `syscall` instruction at this address has trapped. */
void rewrite_count(uint64_t address);

/* Patches the sites from `start` to `end` before they have run. They are those of `elf`, loaded at `bias`.
 * The caller holds code_lock, and has borrowed the vector registers and %fs. */
void rewrite_eagerly(const struct elf_file *elf, uint64_t bias, uint64_t start, uint64_t end);

/* A stub has come through the gate, with an index that is not yet checked. Sets the saved %rip. Returns true
 * if the site is a `syscall`, which the caller is to run; an XRSTOR has been emulated. */
bool rewrite_entered(uint32_t index);

/* After a protection fault. If a trap stands there for WRPKRU or XRSTOR, emulates that and returns true. */
bool rewrite_trapped(void);

/* If the thread stands in a stub, or has come from the site `index` into the gate, gives it the registers
 * that it would have in its own code. Returns false for a single step that the program is not to see. */
bool rewrite_rewind(uint32_t index, bool stepping);

/* For --site-counts, before the process exits or runs another program: writes the counts, and clears them. */
void rewrite_report(void);

#endif
