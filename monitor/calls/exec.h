/* execve. The monitor finds every error that it can, then executes itself again and hands the program over.
 */
#ifndef LZBOX_MONITOR_CALLS_EXEC_H
#define LZBOX_MONITOR_CALLS_EXEC_H

#include "monitor/core/pin.h"
#include "scanner/elf.h"

/* `argv` and `envp` are the program's pointers. Returns only on failure, unless the monitor is fresh: it has
 * run no program, and passes `loader_fd`. That one can load an ELF file itself, and gets its descriptor and
 * its loader's, or -1. Any other leaves the checks to the next if the descriptor table is full, since execve
 * closes descriptors. */
int64_t exec_program(int32_t dir, const char *text, uint64_t argv, uint64_t envp, uint32_t flags,
                     int32_t *loader_fd);

/* An ELF file behind a pinned descriptor. */
struct executable {
    struct reader reader;
    struct elf_file elf;
};

bool executable_parse(struct executable *executable, int32_t fd);

/* Opens the ELF loader that a program names, unless `pin` holds it already. Returns 0 or a negative errno; if
 * the program names none, `pin` is left empty. A fresh monitor also gets the file parsed, and its `path`. */
int64_t exec_open_loader(const struct executable *program, struct pin *pin, struct executable *loader,
                         char path[PATH_MAX]);

#endif
