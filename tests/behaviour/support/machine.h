/* Runs a few instructions with every register set to a known value, and records what they leave. */
#ifndef TESTS_BEHAVIOUR_SUPPORT_MACHINE_H
#define TESTS_BEHAVIOUR_SUPPORT_MACHINE_H

/* Offsets into struct machine, for machine_run.S. */
#define MACHINE_LEGACY 0
#define MACHINE_VECTORS 512
#define MACHINE_MASKS 2560
#define MACHINE_REGISTERS 2624
#define MACHINE_FLAGS 2752

/* Values of machine_vector_bytes. */
#define XMM_BYTES 16
#define YMM_BYTES 32
#define ZMM_BYTES 64

#ifndef __ASSEMBLER__
#include "tests/behaviour/support/behaviour.h"

#include <stddef.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };
enum { DIRECTION_FLAG = 0x400 };

struct machine {
    _Alignas(16) struct _libc_fpstate legacy; /* x87, MXCSR and XMM, as FXSAVE lays them out */
    uint8_t vectors[32][ZMM_BYTES];
    uint64_t masks[8];
    uint64_t registers[16];
    uint64_t flags;
    uint64_t stack[20]; /* the red zone and the four words above it */
};

_Static_assert(offsetof(struct machine, legacy) == MACHINE_LEGACY, "machine_run.S");
_Static_assert(offsetof(struct machine, vectors) == MACHINE_VECTORS, "machine_run.S");
_Static_assert(offsetof(struct machine, masks) == MACHINE_MASKS, "machine_run.S");
_Static_assert(offsetof(struct machine, registers) == MACHINE_REGISTERS, "machine_run.S");
_Static_assert(offsetof(struct machine, flags) == MACHINE_FLAGS, "machine_run.S");

/* A new pattern on each call. RSP points into a stack of its own, with room for a signal frame. */
struct machine machine_pattern(void);

/* Jumps to `code`, which ends by jumping to machine_return. For one thread at a time. */
struct machine machine_run(const struct machine *start, const void *code);

void expect_same_machine(const struct machine *found, const struct machine *wanted);

/* Overwrites what a handler is free to overwrite: the vector registers, x87 and MXCSR. */
void machine_scramble(void);

struct site {
    const char *code;
    const char *without_call;
    const char *after_call;
};

/*
 * SITE(name, placement, lead) assembles the function `lead; syscall` and a twin without the `syscall`.
 * What the twin leaves is what the kernel must have been given.
 */
#define SITE(name, placement, lead)                                                                          \
    __asm__(".pushsection .text\n" placement "\n"                                                            \
            ".type " #name "_code, @function\n" #name "_code: .cfi_startproc\n" lead "\n"                    \
            "syscall\n" #name "_after: jmp machine_return\n"                                                 \
            ".cfi_endproc\n.size " #name "_code, . - " #name "_code\n" #name "_twin:\n" lead "\n"            \
            "jmp machine_return\n.popsection");                                                              \
    extern const char name##_code[], name##_twin[], name##_after[];                                          \
    static const struct site name = {name##_code, name##_twin, name##_after}

/* A pattern with the arguments of close(-1), a mediated call that changes nothing, in RAX and RDI. */
struct machine machine_for_close(void);

/* Expects the site's call to put `result` in RAX, and otherwise to change only RCX and R11, as the CPU does.
 */
void expect_clean_call(const struct site *site, const struct machine *start, long result);

#endif
#endif
