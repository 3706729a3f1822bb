/* Reaches the program's memory, under the program's PKRU, so that no pointer of the program's can lead into
 * the monitor. SIGSEGV and SIGBUS must not be really blocked, since a bad pointer shows itself by a fault.
 *
 * The program can make any access fail, even one to good memory, by sending itself what looks like a fault.
 * So a failure must never lead to allowing something. */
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

/* The same as program_store, from memory that is under the visible key already. */
bool program_store_visible(uint64_t to, const void *from, size_t size);

/* Loads this many bytes in one step, and overwrites the program's SSE registers, even if it fails. */
#define WIDE_LOAD_SIZE 304
bool program_load_wide(void *to, uint64_t from);

/* XRSTOR, from an area in the program's memory. The features exclude PKRU. */
bool program_xrstor(uint64_t from, uint64_t features);

/* An upcall, which monitor/entry.c defines. True if it has made generated code in the range writable. */
bool monitor_store_faulted(uint64_t address, uint64_t size);

#endif
