#include "tests/behaviour/support/machine.h"

enum { RED_ZONE_WORDS = 16, STACK_WORDS = 8192, ARITHMETIC_FLAGS = 0x8d5, FIXED_FLAGS = 0x202 };

/* Shared with machine_run.S. */
struct machine machine_state;
int machine_vector_bytes;
void machine_enter(const void *code);

static uint64_t stack[STACK_WORDS];
static uint64_t *const stack_pointer = stack + STACK_WORDS - 8;

static uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 32;
}

static int vector_bytes(void)
{
    if (__builtin_cpu_supports("avx512bw"))
        return ZMM_BYTES;
    return __builtin_cpu_supports("avx") ? YMM_BYTES : XMM_BYTES;
}

struct machine machine_pattern(void)
{
    struct machine pattern;
    for (size_t i = 0; i < sizeof pattern; i += sizeof(uint64_t))
        memcpy((char *)&pattern + i, &(uint64_t){next_random()}, sizeof(uint64_t));

    /* The rounding modes vary; exceptions stay masked. */
    pattern.legacy.cwd = 0x37f | (pattern.legacy.cwd & 0xc00);
    pattern.legacy.swd = 0;
    pattern.legacy.ftw = 0xff;
    pattern.legacy.mxcsr = 0x1f80 | (pattern.legacy.mxcsr & 0x603f);
    for (size_t i = 0; i < COUNT(pattern.legacy._xmm); i++)
        memcpy(&pattern.legacy._xmm[i], pattern.vectors[i], XMM_BYTES);

    pattern.flags = FIXED_FLAGS | (pattern.flags & (ARITHMETIC_FLAGS | DIRECTION_FLAG));
    pattern.registers[RSP] = (uintptr_t)stack_pointer;
    return pattern;
}

struct machine machine_for_close(void)
{
    struct machine pattern = machine_pattern();
    pattern.registers[RAX] = SYS_close;
    pattern.registers[RDI] = (uint64_t)-1;
    return pattern;
}

struct machine machine_run(const struct machine *start, const void *code)
{
    machine_vector_bytes = vector_bytes();
    machine_state = *start;
    memcpy(stack_pointer - RED_ZONE_WORDS, start->stack, sizeof start->stack);
    machine_enter(code);
    memcpy(machine_state.stack, stack_pointer - RED_ZONE_WORDS, sizeof start->stack);
    return machine_state;
}

void expect_same_machine(const struct machine *found, const struct machine *wanted)
{
    static const char *const names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
    for (size_t i = 0; i < COUNT(names); i++)
        expect_equal(__FILE__, __LINE__, names[i], found->registers[i], wanted->registers[i]);
    EXPECT_EQUAL(found->flags, wanted->flags);
    EXPECT(memcmp(found->stack, wanted->stack, sizeof found->stack) == 0);

    EXPECT_EQUAL(found->legacy.cwd, wanted->legacy.cwd);
    EXPECT_EQUAL(found->legacy.swd, wanted->legacy.swd);
    EXPECT_EQUAL(found->legacy.ftw, wanted->legacy.ftw);
    EXPECT_EQUAL(found->legacy.mxcsr, wanted->legacy.mxcsr);
    for (size_t i = 0; i < COUNT(found->legacy._st); i++)
        EXPECT(memcmp(&found->legacy._st[i], &wanted->legacy._st[i], 10) == 0);
    EXPECT(memcmp(found->legacy._xmm, wanted->legacy._xmm, sizeof found->legacy._xmm) == 0);
    EXPECT(memcmp(found->vectors, wanted->vectors, sizeof found->vectors) == 0);
    EXPECT(memcmp(found->masks, wanted->masks, sizeof found->masks) == 0);
}

void expect_clean_call(const struct site *site, const struct machine *start, long result)
{
    struct machine wanted = machine_run(start, site->without_call);
    wanted.registers[RAX] = result;
    wanted.registers[RCX] = (uintptr_t)site->after_call;
    wanted.registers[R11] = wanted.flags;
    struct machine found = machine_run(start, site->code);
    expect_same_machine(&found, &wanted);
}
