/* A dynamic linker that works on a buffer. The monitor's address is fixed for the life of a sandbox, so all
 * relocation is done once, here, and the monitor needs no code for it.
 *
 * A module's program headers must be sound: library.c checks those of a user's file. Nothing else in the
 * file is trusted. */
#ifndef LZBOX_CLI_LAUNCH_LINK_H
#define LZBOX_CLI_LAUNCH_LINK_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct module {
    const uint8_t *file;
    uint64_t base;      /* where it will run */
    uint8_t *bytes;     /* where that lies in the buffer */
    uint64_t call_slot; /* if not 0, the offset of a word that is to hold the address of lz_own_call */
    bool only_writable; /* the other segments, which no relocation changes, are left out of the buffer */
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

/* The loaded segment that holds all of these bytes, or NULL. */
const Elf64_Phdr *module_segment_at(const struct module *module, uint64_t offset, uint64_t size);

/* Copies what the file holds at that offset from the module's base. */
bool module_read(const struct module *module, uint64_t offset, void *to, size_t size);

/* The string at that offset from the base, or NULL if it has no end. */
const char *module_string(const struct module *module, uint64_t offset);

/* The first entry of the dynamic section with this tag. `value` may be NULL. */
bool module_dynamic(const struct module *module, int64_t tag, uint64_t *value);

/* Copies a dynamic symbol, and returns its name. NULL past the last one. */
const char *module_symbol_at(const struct module *module, uint64_t index, Elf64_Sym *symbol);

/* The offset of a symbol that the module exports, or 0. */
uint64_t module_symbol(const struct module *module, const char *name);

/* Copies the segments into the buffer and relocates them. Returns NULL, or the name of what it cannot link.
 * Imports come from `other`; if that is NULL they are left as 0. */
const char *module_link(const struct module *module, const struct module *other);

#endif
