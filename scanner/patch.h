/* Plans the jump from a site to its stub, and writes the stub.
 *
 * One instruction is replaced and no other byte changes, so every jump target stays valid. Where it is
 * shorter than a jump, the bytes after it form the top of the displacement, and so limit where the stub may
 * lie.
 *
 * A stub is a head and a tail. No part changes the flags.
 *     head of PATCH_BEFORE:   the replaced instruction
 *     head of PATCH_SYSCALL:  nothing
 *     head of PATCH_XRSTOR:   lea -STUB_SPILL(%rsp), %rsp; then %rax, %rcx, %r11 stored at 0, 8, 16(%rsp)
 *     tail:                   mov %rdx, %r11; movabs $(site << 32), %rcx; then a jump to the gate */
#ifndef LZBOX_SCANNER_PATCH_H
#define LZBOX_SCANNER_PATCH_H

#include "scanner/decode.h"

#define OPCODE_JMP 0xe9
#define JUMP_SIZE 5
#define STUB_MAX 64
#define STUB_SPILL 152 /* the red zone and three registers */

enum patch_kind {
    PATCH_BEFORE,  /* replaces the instruction before a syscall */
    PATCH_SYSCALL, /* replaces the syscall itself */
    PATCH_XRSTOR,
    /* Detours, which change a displacement that spells a banned sequence. They do not enter the gate. */
    PATCH_MOVE,  /* the head is the instruction, and the tail jumps back */
    PATCH_THUNK, /* the branch leads to the stub, which jumps to its target */
    PATCH_CALL,  /* a call through a rip-relative pointer calls the stub, which jumps through that pointer */
};

struct patch_plan {
    enum patch_kind kind;
    struct instruction replaced;
    uint64_t stub_low, stub_high; /* the stub may start at any address from the one to the other */
};

/* The planner knows nothing of earlier patches. `memory` must show the code as it first was, because a short
 * jump overlaps its neighbours and would lead the decoder astray. And no later patch may change any of the
 * JUMP_SIZE bytes from `replaced.address`, nor may this one change another's. */

/* Plans for the syscall instruction at `address`, best first. `start` is its function's start, or 0 if that
 * is not known. Returns how many: none if there is no syscall there, or if it is a signal return by its
 * bytes, which unwinders look for. */
size_t patch_syscall(const struct reader *memory, uint64_t start, uint64_t address,
                     struct patch_plan plans[2]);

/* Plans for the signal return whose `syscall` is at `address`, if function_starts_signal_frame holds for the
 * SIGRETURN_LEAD bytes before it. */
#define SIGRETURN_LEAD 7
bool patch_signal_return(const struct reader *memory, uint64_t address, struct patch_plan *plan);

/* `xrstor` is the instruction as it first was; `memory` supplies the bytes after it. */
bool patch_xrstor(const struct reader *memory, const struct instruction *xrstor, struct patch_plan *plan);

bool patch_detour(const struct instruction *instruction, struct patch_plan *plan);

/* Where a relative branch leads. */
uint64_t branch_target(const struct instruction *instruction);

/* Writes the stub for the address `stub`. Returns its size, and the size of its head in `head`. */
size_t patch_stub(const struct patch_plan *plan, uint64_t stub, uint32_t site, uint64_t gate,
                  uint8_t code[STUB_MAX], uint8_t *head);

/* Writes the `plan->replaced.length` bytes that take the replaced instruction's place. */
void patch_jump(const struct patch_plan *plan, uint64_t stub, uint8_t code[INSTRUCTION_MAX]);

#endif
