/* Where functions start, which is the only sound source of instruction boundaries. */
#ifndef LZBOX_SCANNER_FUNCTION_H
#define LZBOX_SCANNER_FUNCTION_H

#include "scanner/elf.h"

enum function_table_kind { FUNCTIONS_UNKNOWN, FUNCTIONS_EH_FRAME_HDR, FUNCTIONS_EH_FRAME, FUNCTIONS_GO };

/* A table that lies in loaded memory, so that it can be read after the file is closed. */
struct function_table {
    enum function_table_kind kind;
    uint64_t address, size;
    uint64_t text; /* FUNCTIONS_GO: the address that its offsets count from */
};

/* A Go program with C in it has two. */
struct function_tables {
    struct function_table table[2];
};

/* Finds the tables of a file that is loaded at its linked addresses plus `bias`. */
void function_tables_find(const struct elf_file *elf, uint64_t bias, struct function_tables *tables);

/* The first instruction of the function that holds `address`, or 0. `memory` reads by loaded address. */
uint64_t function_start(const struct function_tables *tables, const struct reader *memory, uint64_t address);

/* True if `address` begins a signal trampoline that unwinders know by its unwind entry, and not by its bytes.
 * Such an entry is marked as a signal frame, and starts one byte early, because unwinders look up a return
 * address less one. */
bool function_starts_signal_frame(const struct function_tables *tables, const struct reader *memory,
                                  uint64_t address);

#endif
