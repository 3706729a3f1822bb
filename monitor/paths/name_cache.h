/* What a thread remembers of earlier lookups, to spare system calls and the walk through the rules.
 *
 * - A descriptor's name is good until the number is closed or replaced, which pin_replace counts.
 * - The result for an absolute path is kept only if the sandbox can change no link and no ".." on its way.
 * - Whatever was read from the file system is used for less than 1 ms. That bounds how late a change from
 * outside the sandbox is noticed.
 * - A rename inside the sandbox gives nothing more rights. If it takes some from a folder, it returns only
 * once every process has forgotten the old name.
 *
 * A remembered name only serves to allow a call, and is never what a relative path is opened by. Each thread
 * has its own entries, so there is no lock. */
#ifndef LZBOX_MONITOR_PATHS_NAME_CACHE_H
#define LZBOX_MONITOR_PATHS_NAME_CACHE_H

#include "abi/operation.h"

#include <stdbool.h>
#include <stdint.h>

/* The time by which entries age. Take it before reading what is to be remembered. */
uint64_t name_cache_now(void);

/* Call this before RDTSC may be made to trap. Nothing that ages is remembered afterwards. */
void name_cache_stop_clock(void);

/* As folder_name, for a pinned descriptor of the program's or AT_FDCWD. `as_of` gets the time of the name. */
int64_t name_cache_descriptor(int32_t fd, char name[NAME_SIZE], uint64_t *as_of);

/* Remembers the name that a descriptor has just been opened by. */
void name_cache_opened(int32_t fd, const char *name, size_t length, uint64_t as_of);

/* Call this after a rename. `lost_rights`: something below the new name may have fewer rights than it had. */
void name_cache_renamed(bool lost_rights);

/* Returns the name for an absolute path that was allowed with the same `question`, or NULL. */
const char *name_cache_find(const char *text, size_t length, uint32_t question);

/* `as_of` is 0 if the name follows from the text alone. */
void name_cache_add(const char *text, uint32_t question, const char *name, size_t length, uint64_t as_of);

#endif
