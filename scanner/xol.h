/* Copies code that cannot run where it is, so that the copy holds no banned sequence and can lie anywhere.
 *
 * The copy has the instructions that can be reached from the entry without a call. It leaves by jumping to
 * the original addresses, and pushes original return addresses, so nothing in the program's memory ever
 * points into it. Addresses and awkward constants come from a table of literals, through a register that is
 * spilt to that table meanwhile. So a copy serves one thread. */
#ifndef LZBOX_SCANNER_XOL_H
#define LZBOX_SCANNER_XOL_H

#include "scanner/decode.h"

#define XOL_WINDOW 6144
#define XOL_CODE 8192
#define XOL_LITERALS 512
#define XOL_MARKS 1024
#define XOL_SPILLS 2 /* the first literals */

/* How a thread that is stopped at `offset`, or before the next mark, gets back to the original code. */
struct xol_mark {
    uint64_t address;          /* in the original */
    uint16_t offset;           /* in the copy */
    uint8_t spilt[XOL_SPILLS]; /* the registers to load from the first literals, or NO_REGISTER */
    bool pushed;               /* a return address is to be dropped */
    bool boundary;             /* the original has an instruction boundary here */
};

struct xol {
    /* The caller fills these in. */
    uint8_t source[XOL_WINDOW];
    uint64_t source_address;
    size_t source_size;
    uint64_t entry;
    int32_t literals_distance; /* from the start of the copy */
    uint32_t budget;           /* of instructions */
    bool stop_at_stores;       /* so that code which changes its next instruction sees that */

    /* xol_make fills these in. */
    uint8_t code[XOL_CODE];
    uint64_t literals[XOL_LITERALS];
    struct xol_mark marks[XOL_MARKS];
    size_t code_size, literal_count, mark_count;
    uint64_t low, high; /* the span of the source that the copy depends on */

    /* These serve only while the copy is made. */
    struct xol_mark state;       /* the mark of the next instruction */
    uint16_t labels[XOL_WINDOW]; /* by source offset: 1 + the offset of its copy */
    struct {
        uint64_t target;
        uint16_t end; /* of the jump's displacement */
    } jumps[XOL_LITERALS];
    size_t jump_count;
};

/* False if the first instruction cannot be copied: it is invalid, cut short, a syscall, or banned. */
bool xol_make(struct xol *xol);

#endif
