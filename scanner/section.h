/* The loaded sections that tell where functions start. Private to the scanner. */
#ifndef LZBOX_SCANNER_SECTION_H
#define LZBOX_SCANNER_SECTION_H

#include "scanner/elf.h"

/* A section that the file lacks is all zero. */
struct sections {
    Elf64_Shdr eh_frame, go_table, go_module;
};

void sections_find(const struct elf_file *elf, struct sections *sections);

#endif
