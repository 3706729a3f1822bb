/* Function starts from the pclntab of Go 1.18 or later. Private to the scanner.
 * It is found by its section, which a PIE of Go 1.19 loses in an external link. Such a file's sites are
 * planned without function starts. */
#ifndef LZBOX_SCANNER_GO_TABLE_H
#define LZBOX_SCANNER_GO_TABLE_H

#include "scanner/function.h"
#include "scanner/section.h"

/* Whether the program headers alone suggest a Go program. */
bool go_table_is_likely(const struct elf_file *elf);

/* Leaves `table` as it is if the file has no usable one. */
void go_table_find(const struct elf_file *elf, const struct sections *sections, uint64_t bias,
                   struct function_table *table);

uint64_t go_table_search(const struct function_table *table, const struct reader *memory, uint64_t address);

#endif
