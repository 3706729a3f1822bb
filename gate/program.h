/* The program's memory, reached under the program's PKRU. SIGSEGV and SIGBUS must not be really blocked. */
#ifndef LZBOX_GATE_PROGRAM_H
#define LZBOX_GATE_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns how many bytes it could read. */
size_t program_read(void *to, uint64_t from, size_t size);

bool program_load(void *to, uint64_t from, size_t size);
bool program_store(uint64_t to, const void *from, size_t size);

/* Returns the string's length, -EFAULT, or -ENAMETOOLONG if its NUL is not within `size` bytes. */
int64_t program_string(char *to, uint64_t from, size_t size);

/* Loads a structure that may grow, as the kernel does: what the program leaves out is 0, and what it adds
 * must be 0. Returns 0, -EINVAL if it gives less than `least`, -E2BIG or -EFAULT. */
int64_t program_struct(void *to, size_t size, size_t least, uint64_t from, uint64_t given);

/* Where a thread that has faulted at `address` goes on, with %rsi cleared; 0 if no fault is expected there.
 */
uint64_t program_fault_exit(uint64_t address);

/* The entry point to the layer above. True if it has made generated code in the range writable. */
bool monitor_store_faulted(uint64_t address, uint64_t size);

/* In access.S. */
bool access_load(void *to, uint64_t from);
bool access_store(uint64_t to, const void *visible, size_t size);
bool access_xsave(uint64_t to, uint64_t features);
bool access_xrstor(uint64_t from, uint64_t features);

#endif
