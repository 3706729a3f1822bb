/* Chooses the fixup for a banned sequence in a file's code. The choice rests on function tables that may lie,
 * so the caller must search the result again. */
#ifndef LZBOX_SCANNER_FIXUP_H
#define LZBOX_SCANNER_FIXUP_H

#include "scanner/banned.h"
#include "scanner/patch.h"

enum fixup_kind {
    FIXUP_TRAP,   /* an intended WRPKRU or XRSTOR becomes a trap, and the monitor emulates it */
    FIXUP_ENCODE, /* one instruction gets its other encoding */
    FIXUP_DETOUR, /* one instruction runs from a stub, or branches through one */
    FIXUP_XOL,    /* the page stays data, and runs from copies */
};

#define TRAP_BYTE 0xf4 /* hlt, which raises SIGSEGV at its own address, and is part of no banned sequence */

struct fixup {
    enum fixup_kind kind;
    struct patch_plan plan;         /* `replaced` is set unless FIXUP_XOL; the rest only for FIXUP_DETOUR */
    uint8_t bytes[INSTRUCTION_MAX]; /* FIXUP_TRAP and FIXUP_ENCODE: what takes the instruction's place */
};

/* The hit's offsets count from `base`. `function` is the start of the function that holds it, or 0. */
void fixup_choose(const struct reader *code, uint64_t function, uint64_t base, const struct banned_hit *hit,
                  struct fixup *fixup);

const char *fixup_name(const struct fixup *fixup);

#endif
