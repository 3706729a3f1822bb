/* Makes the program's memory executable, and takes that away again.
 *
 * All code goes through a staging area (staging.h), where fixups remove its banned bytes (fixup.h). A file's
 * code is installed when it is mapped. Other memory is only listed as pending, and each page is installed
 * when it is first run (fault.h). Unless it says otherwise, each function needs code_lock and returns 0 or a
 * negative errno. */
#ifndef LZBOX_MONITOR_CODE_CODE_H
#define LZBOX_MONITOR_CODE_CODE_H

#include "monitor/code/region.h"

#include <sys/stat.h>

/* Replaces what is at `address` with code from a pinned descriptor, whose fstat gave `status`. */
int64_t code_from_file(uint64_t address, uint64_t size, int32_t fd, uint64_t offset,
                       const struct stat *status);

/* Makes memory executable, as a copy. `old` is what is listed there. */
int64_t code_from_memory(const struct region *old);

/* Gives what is listed as `region` a protection without PROT_EXEC and another kind, and takes every patch
 * out. */
int64_t code_withdraw(struct region *region, uint64_t protection, enum region_kind kind);

/* Ends the process when a fault cannot be served, since there is no call that could return the error. */
_Noreturn void code_out_of_memory(void);

/* Reports that the profile allows no generated code. */
int64_t code_refuse_generated(void);

/* Lists the vDSO, which is the same in every process, and so needs one scan. False if that finds anything. */
bool code_adopt_vdso(uint64_t address, bool scan);

#endif
