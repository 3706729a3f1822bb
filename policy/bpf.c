/* An interpreter for the instructions that the kernel's seccomp_check_filter accepts. */
#include "policy/bpf.h"

#include "runtime/string.h"

#include <stdbool.h>

struct bpf_state {
    uint32_t a, x, memory[BPF_MEMWORDS];
};

static bool load(uint32_t *to, struct sock_filter step, const struct bpf_state *state,
                 const struct seccomp_data *data)
{
    const uint32_t mode = BPF_MODE(step.code);
    if (mode == BPF_ABS && step.k <= sizeof *data - sizeof *to)
        memcpy(to, (const uint8_t *)data + step.k, sizeof *to);
    else if (mode == BPF_MEM && step.k < BPF_MEMWORDS)
        *to = state->memory[step.k];
    else if (mode == BPF_IMM || mode == BPF_LEN)
        *to = mode == BPF_IMM ? step.k : sizeof *data;
    else
        return false;
    return true;
}

static bool calculate(uint32_t *a, uint32_t operation, uint32_t b)
{
    /* clang-format off */
    switch (operation) {
    case BPF_ADD: *a += b; return true;
    case BPF_SUB: *a -= b; return true;
    case BPF_MUL: *a *= b; return true;
    case BPF_DIV: *a /= b != 0 ? b : 1; return b != 0;
    case BPF_AND: *a &= b; return true;
    case BPF_OR: *a |= b; return true;
    case BPF_XOR: *a ^= b; return true;
    case BPF_LSH: *a <<= b % 32; return true;
    case BPF_RSH: *a >>= b % 32; return true;
    case BPF_NEG: *a = -*a; return true;
    default: return false;
    }
    /* clang-format on */
}

/* Returns how many instructions a jump skips. */
static uint32_t distance(struct sock_filter step, uint32_t a, uint32_t b)
{
    const uint32_t test = BPF_OP(step.code);
    if (test == BPF_JA)
        return step.k;
    const bool holds = test == BPF_JEQ   ? a == b
                       : test == BPF_JGT ? a > b
                       : test == BPF_JGE ? a >= b
                                         : (a & b) != 0;
    return holds ? step.jt : step.jf;
}

uint32_t bpf_run(const struct sock_filter *code, size_t length, const struct seccomp_data *data)
{
    struct bpf_state state = {0};
    bool valid = true;
    for (size_t at = 0; at < length && valid; at++) {
        const struct sock_filter step = code[at];
        const uint32_t class = BPF_CLASS(step.code);
        const uint32_t operand = BPF_SRC(step.code) == BPF_X ? state.x : step.k;
        if (class == BPF_RET)
            return BPF_RVAL(step.code) == BPF_A ? state.a : step.k;
        if (class == BPF_JMP)
            at += distance(step, state.a, operand);
        else if (class == BPF_LD || class == BPF_LDX)
            valid = load(class == BPF_LD ? &state.a : &state.x, step, &state, data);
        else if (class == BPF_ALU)
            valid = calculate(&state.a, BPF_OP(step.code), operand);
        else if (class == BPF_MISC && BPF_MISCOP(step.code) == BPF_TAX)
            state.x = state.a;
        else if (class == BPF_MISC)
            state.a = state.x;
        else if (step.k < BPF_MEMWORDS)
            state.memory[step.k] = class == BPF_ST ? state.a : state.x;
        else
            valid = false;
    }
    return SECCOMP_RET_KILL_THREAD;
}
