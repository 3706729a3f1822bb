/* Random instructions that spell banned sequences give the same registers, flags and memory from a copy. */
#include "scanner/banned.h"
#include "scanner/xol.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { CASES = 20000, DATA = 4096, COPY = 8192, LITERALS = COPY + XOL_CODE, SIZE = LITERALS + 4096 };
enum { ARITHMETIC_FLAGS = 0x8d5, CARRY_AND_OVERFLOW = 0x801 };

struct state {
    uint64_t rax, rcx, rdx, rbx, rsi, rdi, flags;
};

void run_with(struct state *state, const uint8_t *code);
/* clang-format off */
__asm__(".text\n run_with: push %rbx\n mov %rdi, %r11\n mov %rsi, %r10\n"
        "mov (%r11), %rax\n mov 8(%r11), %rcx\n mov 16(%r11), %rdx\n mov 24(%r11), %rbx\n mov 32(%r11), %rsi\n"
        "mov 40(%r11), %rdi\n push 48(%r11)\n popf\n call *%r10\n pushf\n pop 48(%r11)\n"
        "mov %rax, (%r11)\n mov %rcx, 8(%r11)\n mov %rdx, 16(%r11)\n mov %rbx, 24(%r11)\n mov %rsi, 32(%r11)\n"
        "mov %rdi, 40(%r11)\n pop %rbx\n ret\n");
/* clang-format on */

static const struct form {
    uint8_t opcode;
    int8_t extension; /* -1: the field names a register */
    uint8_t immediate;
    uint32_t flags; /* those that it defines or keeps */
} forms[] = {
    {0x81, 0, 4, ARITHMETIC_FLAGS},
    {0x81, 1, 4, 0x8c5},
    {0x81, 2, 4, ARITHMETIC_FLAGS},
    {0x81, 3, 4, ARITHMETIC_FLAGS},
    {0x81, 4, 4, 0x8c5},
    {0x81, 5, 4, ARITHMETIC_FLAGS},
    {0x81, 6, 4, 0x8c5},
    {0x81, 7, 4, ARITHMETIC_FLAGS},
    {0xf7, 0, 4, 0x8c5},
    {0xc7, 0, 4, ARITHMETIC_FLAGS},
    {0x69, -1, 4, CARRY_AND_OVERFLOW},
    {0x83, 0, 1, ARITHMETIC_FLAGS},
    {0x01, -1, 0, ARITHMETIC_FLAGS},
    {0x8b, -1, 0, ARITHMETIC_FLAGS},
    {0x88, -1, 0, ARITHMETIC_FLAGS},
    {0x87, -1, 0, ARITHMETIC_FLAGS},
};

static uint64_t seed = 1;

static uint64_t draw(void)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return seed >> 32 | seed << 32;
}

static uint32_t spelling(void)
{
    static const uint32_t words[] = {0x1228ae0f, 0xef010f00, 0xd8ae0ff3, 0xa8ae0f7f, 0x0000ef01, 0x000028ae};
    return draw() % 4 == 0 ? (uint32_t)draw() : words[draw() % (sizeof words / sizeof *words)];
}

/* Its memory operand, if any, is the word at DATA. */
static size_t generate(uint8_t *code, const struct form *form, struct state *state)
{
    static const uint8_t fields[] = {0, 1, 2, 3, 6, 7};
    const uint8_t field = (uint8_t)((form->extension < 0 ? fields[draw() % 6] : form->extension) << 3);
    const uint32_t immediate = spelling();
    int32_t displacement = (int32_t)spelling();
    size_t size = 0;
    if (draw() % 2 == 0)
        code[size++] = 0x48;
    code[size++] = form->opcode;
    const uint64_t shape = draw() % 4;
    code[size++] = field | (const uint8_t[]){0xc3, 0x87, 0x84, 0x05}[shape];
    if (shape == 2)
        code[size++] = 0x0f; /* (%rdi, %rcx) */
    if (shape == 3)
        displacement = (int32_t)(DATA - size - 4 - form->immediate);
    state->rdi = (uint64_t)code + DATA - displacement - (shape == 2 ? state->rcx : 0);
    memcpy(code + size, &displacement, 4);
    size += shape != 0 ? 4 : 0;
    memcpy(code + size, &immediate, form->immediate);
    size += form->immediate;
    code[size++] = 0xc3;
    return size;
}

static struct xol xol;

static bool copy(uint8_t *pages, size_t size)
{
    struct banned_hit hit;
    memcpy(xol.source, pages, size);
    xol.source_address = xol.entry = (uint64_t)pages;
    xol.source_size = size;
    xol.literals_distance = LITERALS - COPY;
    xol.budget = 10;
    if (!xol_make(&xol))
        return false;
    assert_false(banned_find(xol.code, xol.code_size, 0, false, &hit));
    memcpy(pages + COPY, xol.code, xol.code_size);
    memcpy(pages + LITERALS, xol.literals, xol.literal_count * sizeof *xol.literals);
    return true;
}

static uint8_t *map(void)
{
    uint8_t *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    return pages;
}

static void copies_compute_the_same(void **unused)
{
    (void)unused;
    uint8_t *pages = map();
    uint64_t *word = (uint64_t *)(pages + DATA);
    size_t banned = 0;
    for (size_t i = 0; i < CASES; i++) {
        const struct form *form = &forms[draw() % (sizeof forms / sizeof *forms)];
        struct state original = {draw(), draw(), draw(), draw(), draw(), 0, draw() & ARITHMETIC_FLAGS};
        const size_t size = generate(pages, form, &original);
        struct state copied = original;
        struct banned_hit hit;
        banned += banned_find(pages, size, 0, false, &hit);
        assert_true(copy(pages, size));
        assert_int_equal(xol.high, (uint64_t)pages + size);

        const uint64_t before = *word = draw();
        run_with(&original, pages);
        const uint64_t after = *word;
        *word = before;
        run_with(&copied, pages + COPY);
        assert_int_equal(*word, after);
        original.flags &= form->flags;
        copied.flags &= form->flags;
        assert_memory_equal(&copied, &original, sizeof copied);
    }
    assert_true(banned > CASES / 3);
    munmap(pages, SIZE);
}

static void what_no_copy_may_hold_is_declined(void **unused)
{
    (void)unused;
    static const uint8_t cases[][5] = {
        {0x0f, 0x01, 0xef}, {0x0f, 0xae, 0x28}, {0xf3, 0x48, 0x0f, 0xae, 0xd8}, {0x0f, 0x05}, {0x06},
        {0x48, 0xb8}};
    uint8_t *pages = map();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        memcpy(pages, cases[i], sizeof *cases);
        assert_false(copy(pages, sizeof *cases));
    }
    munmap(pages, SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_compute_the_same),
        cmocka_unit_test(what_no_copy_may_hold_is_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
