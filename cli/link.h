/* A dynamic linker that works on a buffer. The monitor's address is fixed for the life of a sandbox, so all
 * relocation is done once, here, and the monitor needs no code for it. The files are lzbox's own, and
 * trusted. */
#ifndef LZBOX_CLI_LINK_H
#define LZBOX_CLI_LINK_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct module {
    const uint8_t *file;
    uint64_t base;  /* where it will run */
    uint8_t *bytes; /* where that lies in the buffer */
};

static inline const Elf64_Ehdr *module_header(const struct module *module)
{
    return (const Elf64_Ehdr *)module->file;
}

static inline const Elf64_Phdr *module_segments(const struct module *module)
{
    return (const Elf64_Phdr *)(module->file + module_header(module)->e_phoff);
}

/* In whole pages, with or without the zeros at its end. */
uint64_t module_size(const struct module *module, bool with_bss);

/* The offset of a symbol that the module exports, or 0. */
uint64_t module_symbol(const struct module *module, const char *name);

/* Copies the segments into the buffer and relocates them. Returns NULL, or the name of what it cannot link.
 */
const char *module_link(const struct module *module, const struct module *other);

#endif
