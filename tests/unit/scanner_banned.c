/* banned_find against a naive search and against Zydis. */
#include "scanner/banned.h"
#include "tests/support/scanner_checks.h"

#include <sys/mman.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define PAGE 4096
#define SIZE_MAX_TRIED 200

static const uint8_t PREFIXES[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};

static bool is_prefix(uint8_t byte)
{
    return (byte >= 0x40 && byte <= 0x4f) || memchr(PREFIXES, byte, sizeof(PREFIXES)) != NULL;
}

static bool naive_find(const uint8_t *bytes, size_t size, size_t from, struct banned_hit *hit)
{
    for (size_t at = from; at + 3 <= size; at++) {
        const uint8_t modrm = bytes[at + 2];
        *hit = (struct banned_hit){BANNED_WRPKRU, at, at};
        if (memcmp(bytes + at, "\x0f\x01\xef", 3) == 0)
            return true;
        if (memcmp(bytes + at, "\x0f\xae", 2) != 0)
            continue;
        hit->kind = BANNED_XRSTOR;
        if (modrm < 0xc0 && (modrm & 0x38) == 0x28)
            return true;
        hit->kind = BANNED_WRGSBASE;
        while ((modrm & 0xf8) == 0xd8 && hit->start > 0 && at - hit->start < 12 &&
               is_prefix(bytes[hit->start - 1]))
            if (bytes[--hit->start] == 0xf3)
                return true;
    }
    return false;
}

/* Random bytes hardly ever hold a sequence, so these are mostly pieces of them. */
static void fill(uint64_t *seed, uint8_t *bytes, size_t size)
{
    static const char *const pieces[] = {
        "\x0f",         "\x0f\x01",     "\x0f\xae",
        "\x0f\x01\xef", "\x0f\xae\xd8", "\x0f\xae\x2f",
        "\x0f\xae\xe8", "\xf3",         "\xf2",
        "\x48",         "\x66",         "\xf0",
        "\xef",         "\x2e\x3e\x64", "\xf3\x26\x36\x65\x67\x41\x26\x36\x65\x67",
    };
    const uint32_t choices = (uint32_t)COUNT_OF(pieces) << random_below(seed, 4);

    for (size_t at = 0; at < size;) {
        const uint32_t choice = random_below(seed, choices + 1);
        if (choice >= COUNT_OF(pieces))
            bytes[at++] = (uint8_t)random_below(seed, 256);
        else
            for (const char *piece = pieces[choice]; *piece != '\0' && at < size; piece++)
                bytes[at++] = (uint8_t)*piece;
    }
}

static void compare_with_naive(const uint8_t *bytes, size_t size, bool avx2, size_t found[3])
{
    struct banned_hit expected;
    struct banned_hit hit;
    size_t from = 0;

    for (; naive_find(bytes, size, from, &expected); from = expected.opcode + 1) {
        assert_true(banned_find(bytes, size, from, avx2, &hit));
        assert_int_equal(hit.kind, expected.kind);
        assert_int_equal(hit.start, expected.start);
        assert_int_equal(hit.opcode, expected.opcode);
        found[expected.kind]++;
    }
    assert_false(banned_find(bytes, size, from, avx2, &hit));
    assert_false(banned_find(bytes, size, SIZE_MAX, avx2, &hit));
}

/* Each buffer touches an inaccessible page, at its start or at its end. */
static void compare_at_every_size(bool avx2)
{
    uint8_t *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t seed = 1;
    size_t found[3] = {0};

    assert_int_equal(mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE), 0);
    for (size_t round = 0; round < 200; round++) {
        for (size_t size = 0; size <= SIZE_MAX_TRIED; size++) {
            uint8_t *bytes = round % 2 == 0 ? pages + PAGE : pages + 2 * PAGE - size;
            fill(&seed, bytes, size);
            compare_with_naive(bytes, size, avx2, found);
        }
    }
    for (size_t kind = 0; kind < COUNT_OF(found); kind++)
        assert_true(found[kind] > 1000);
    munmap(pages, 3 * PAGE);
}

static void sse2_agrees_with_a_naive_search(void **state)
{
    (void)state;
    compare_at_every_size(false);
}

static void avx2_agrees_with_a_naive_search(void **state)
{
    (void)state;
    if (!__builtin_cpu_supports("avx2")) {
        print_message("this processor has no AVX2\n");
        skip();
    }
    compare_at_every_size(true);
}

static bool zydis_bans(const uint8_t *bytes, size_t size, enum banned_kind *kind, size_t *opcode)
{
    struct decoded decoded;

    if (!zydis_decode(bytes, size, &decoded))
        return false;
    *opcode = decoded.instruction.raw.prefix_count;
    switch (decoded.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_WRPKRU:
        *kind = BANNED_WRPKRU;
        return true;
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
        *kind = BANNED_XRSTOR;
        return true;
    case ZYDIS_MNEMONIC_WRGSBASE:
        *kind = BANNED_WRGSBASE;
        return true;
    default:
        return false;
    }
}

static void finds_what_zydis_decodes_at_any_offset(void **state)
{
    (void)state;
    uint64_t seed = 2;
    uint8_t bytes[SIZE_MAX_TRIED];
    size_t found[3] = {0};

    for (size_t round = 0; round < 2000; round++) {
        fill(&seed, bytes, sizeof(bytes));
        for (size_t at = 0; at < sizeof(bytes); at++) {
            enum banned_kind kind = BANNED_WRPKRU;
            size_t opcode = 0;
            struct banned_hit hit;
            if (!zydis_bans(bytes + at, sizeof(bytes) - at, &kind, &opcode))
                continue;
            assert_true(banned_find(bytes, sizeof(bytes), at, false, &hit));
            assert_int_equal(hit.kind, kind);
            assert_int_equal(hit.opcode, at + opcode);
            found[kind]++;
        }
    }
    for (size_t kind = 0; kind < COUNT_OF(found); kind++)
        assert_true(found[kind] > 100);
}

static void agrees_with_zydis_on_every_two_byte_opcode(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 0x20000; i++) {
        const uint8_t bytes[INSTRUCTION_MAX] = {i >> 16 ? 0xf3 : 0x48, 0x0f, (uint8_t)(i >> 8), (uint8_t)i};
        enum banned_kind kind = BANNED_WRPKRU;
        size_t opcode = 0;
        struct banned_hit hit;
        const bool expected = zydis_bans(bytes, sizeof(bytes), &kind, &opcode) ||
                              zydis_bans(bytes + 1, sizeof(bytes) - 1, &kind, &opcode);
        assert_int_equal(banned_find(bytes, sizeof(bytes), 0, false, &hit), expected);
        if (expected)
            assert_int_equal(hit.kind, kind);
    }
}

static void a_prefix_counts_up_to_the_length_limit(void **state)
{
    (void)state;
    uint8_t bytes[] = "\xf3\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x0f\xae\xd8";
    struct banned_hit hit;

    assert_false(banned_find(bytes, sizeof(bytes), 0, false, &hit));
    bytes[1] = 0xf3;
    assert_true(banned_find(bytes, sizeof(bytes), 13, false, &hit));
    assert_int_equal(hit.opcode + 2 - hit.start, BANNED_REACH);
    assert_string_equal(banned_name(hit.kind), "WRGSBASE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sse2_agrees_with_a_naive_search),
        cmocka_unit_test(avx2_agrees_with_a_naive_search),
        cmocka_unit_test(finds_what_zydis_decodes_at_any_offset),
        cmocka_unit_test(agrees_with_zydis_on_every_two_byte_opcode),
        cmocka_unit_test(a_prefix_counts_up_to_the_length_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
