/* Loads a program and its ELF loader as the kernel would, but through the monitor's own mmap, so that their
 * code is scanned. The files are untrusted: elf_parse has checked their headers, and memory_map checks each
 * range. */
#ifndef LZBOX_MONITOR_LOADER_H
#define LZBOX_MONITOR_LOADER_H

#include <stdbool.h>
#include <stdint.h>

struct loaded {
    uint64_t start;                        /* the first instruction */
    uint64_t entry, headers, header_count; /* the program's, for the auxiliary vector */
    uint64_t loader_base;                  /* 0 without a loader */
    uint64_t low, high;                    /* the program's span */
};

/* `loader_fd` is the loader if that is open already, or -1, and is closed here. `random` says that the
 * process has ASLR. Also sets program_heap. Returns 0 or a negative errno. The process is alone, and ends if
 * this fails. */
int64_t load_program(int32_t fd, int32_t loader_fd, uint64_t stack, bool random, struct loaded *loaded);

#endif
