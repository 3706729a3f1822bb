/* Instructions, decoded by Zydis. Inside the monitor the caller sets %fs and saves the vector registers. */
#ifndef LZBOX_SCANNER_DECODE_H
#define LZBOX_SCANNER_DECODE_H

#include "scanner/reader.h"

#define INSTRUCTION_MAX 15
#define NO_REGISTER 0xff
#define DECODE_SPAN_MAX 0x20000 /* decode_forward fails rather than go further: some milliseconds of work */

enum instruction_kind {
    INSTRUCTION_PLAIN, /* does the same at any address, once a rip-relative displacement is adjusted */
    INSTRUCTION_SYSCALL,
    INSTRUCTION_WRPKRU,
    INSTRUCTION_XRSTOR,
    INSTRUCTION_OTHER, /* transfers control, traps on purpose, or must stay where it is */
};

/* base + index * scale + displacement. Registers have their hardware numbers: rax is 0, r15 is 15.
 * A rip-relative operand has no base, and its absolute address as the displacement. */
struct memory_operand {
    uint8_t base, index, scale;
    int64_t displacement;
};

struct instruction {
    uint64_t address;
    enum instruction_kind kind;
    uint8_t length;
    uint8_t bytes[INSTRUCTION_MAX];
    uint8_t rip_offset;            /* where a rip-relative displacement lies in `bytes`, or 0 */
    uint8_t branch_offset;         /* likewise for the 32-bit displacement of a jump or a call */
    struct memory_operand operand; /* INSTRUCTION_XRSTOR; one with a segment or a 32-bit address is OTHER */
};

bool decode_at(const struct reader *memory, uint64_t address, struct instruction *instruction);

/* Decodes forward from `start` to the instruction that holds the byte at `address`. `before` gets the one
 * that precedes it, with length 0 if there is none. */
bool decode_forward(const struct reader *memory, uint64_t start, uint64_t address, struct instruction *holder,
                    struct instruction *before);

#endif
