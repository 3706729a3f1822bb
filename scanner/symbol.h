/* The functions that an ELF file's symbol tables name. */
#ifndef LZBOX_SCANNER_SYMBOL_H
#define LZBOX_SCANNER_SYMBOL_H

#include "scanner/elf.h"

#define SYMBOL_NAME_MAX 128 /* a longer one is passed over */

typedef void symbol_visitor(const void *data, const char *name, const Elf64_Sym *symbol);

/* A function that is in both tables is visited twice. */
void symbols_visit(const struct elf_file *elf, symbol_visitor *visit, const void *data);

#endif
