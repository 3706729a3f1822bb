/* Chooses the remedy for a banned sequence in a file's code. */
#ifndef LZBOX_SCANNER_FIX_H
#define LZBOX_SCANNER_FIX_H

#include "scanner/banned.h"
#include "scanner/plan.h"

enum fix_kind {
    FIX_TRAP,    /* an intended WRPKRU or XRSTOR becomes a trap, and the monitor emulates it */
    FIX_ENCODE,  /* one instruction gets its other encoding */
    FIX_DETOUR,  /* one instruction runs from a stub, or branches through one */
    FIX_OUTLINE, /* the page stays data, and runs from copies */
};

#define TRAP_BYTE 0xf4 /* hlt, which raises SIGSEGV at its own address, and is part of no banned sequence */

struct fix {
    enum fix_kind kind;
    struct plan plan;               /* `replaced` is set unless FIX_OUTLINE; the rest only for FIX_DETOUR */
    uint8_t bytes[INSTRUCTION_MAX]; /* FIX_TRAP and FIX_ENCODE: what takes the instruction's place */
};

/* The hit's offsets count from `base`. `function` is the start of the function that holds it, or 0. */
void fix_choose(const struct reader *code, uint64_t function, uint64_t base, const struct banned_hit *hit,
                struct fix *fix);

const char *fix_name(const struct fix *fix);

#endif
