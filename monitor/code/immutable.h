/* Decides whether the sandbox could change a file. A private mapping shows later writes to its file, so code
 * stays mapped from a file only if it could not, and is a copy otherwise. A wrong "no" costs only time.
 *
 * The answer covers every way to write: by a name, through another mount or a layer of an overlay (which the
 * command has marked ACCESS_ALIASED), and through a descriptor that is open already. docs/security.md has the
 * limits. */
#ifndef LZBOX_MONITOR_CODE_IMMUTABLE_H
#define LZBOX_MONITOR_CODE_IMMUTABLE_H

#include "abi/operation.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* What the kernel says of a pinned descriptor of a regular file. */
struct code_file {
    bool open_to_write;
    uint32_t file_system; /* the f_type of statfs */
    struct stat status;
    int64_t name_length; /* negative if the name cannot be read */
    char name[NAME_SIZE];
};

/* The caller must also find the file to be a valid ELF file. */
bool is_immutable(const struct code_file *file);

#endif
