/* Every banned sequence has 0F 01 or 0F AE in it. Such pairs are rare, so a vector loop skips to the next one
 * and scalar code checks it. The bytes of a sequence are never compared together: a wider immediate would put
 * the sequence into the monitor's own code. */
#include "scanner/banned.h"

#include "scanner/prefix.h"

#include <immintrin.h>

#define ESCAPE 0x0f
#define GROUP_7 0x01
#define GROUP_15 0xae
#define MODRM_WRPKRU 0xef
#define PREFIXES_MAX (BANNED_REACH + 1 - BANNED_SIZE)

/* Each skip_* returns the first pair from `at` on, or the place where less than one step remains before
 * `end`. They read the byte at `end`, and none after it. */

__attribute__((target("sse2"))) static size_t skip_sse2(const uint8_t *bytes, size_t at, size_t end)
{
    const __m128i escape = _mm_set1_epi8(ESCAPE);
    const __m128i group_7 = _mm_set1_epi8(GROUP_7);
    const __m128i group_15 = _mm_set1_epi8((char)GROUP_15);

    for (; end - at >= sizeof(__m128i); at += sizeof(__m128i)) {
        const __m128i first = _mm_loadu_si128((const void *)(bytes + at));
        const __m128i second = _mm_loadu_si128((const void *)(bytes + at + 1));
        const __m128i group = _mm_or_si128(_mm_cmpeq_epi8(second, group_7), _mm_cmpeq_epi8(second, group_15));
        const uint32_t pairs = _mm_movemask_epi8(_mm_and_si128(_mm_cmpeq_epi8(first, escape), group));
        if (pairs != 0)
            return at + __builtin_ctz(pairs);
    }
    return at;
}

__attribute__((target("avx2"))) static size_t skip_avx2(const uint8_t *bytes, size_t at, size_t end)
{
    const __m256i escape = _mm256_set1_epi8(ESCAPE);
    const __m256i group_7 = _mm256_set1_epi8(GROUP_7);
    const __m256i group_15 = _mm256_set1_epi8((char)GROUP_15);

    for (; end - at >= sizeof(__m256i); at += sizeof(__m256i)) {
        const __m256i first = _mm256_loadu_si256((const void *)(bytes + at));
        const __m256i second = _mm256_loadu_si256((const void *)(bytes + at + 1));
        const __m256i group =
            _mm256_or_si256(_mm256_cmpeq_epi8(second, group_7), _mm256_cmpeq_epi8(second, group_15));
        const uint32_t pairs =
            _mm256_movemask_epi8(_mm256_and_si256(_mm256_cmpeq_epi8(first, escape), group));
        if (pairs != 0)
            return at + __builtin_ctz(pairs);
    }
    return at;
}

/* Checks the two bytes after the 0F at `at`. Not inlined, so that its compares cannot merge with that one. */
__attribute__((noinline)) static bool is_banned_at(const uint8_t *bytes, size_t at, struct banned_hit *hit)
{
    const uint8_t opcode = bytes[at + 1];
    const uint8_t modrm = bytes[at + 2];
    const uint8_t mod = modrm >> 6;
    const uint8_t reg = (modrm >> 3) & 7;

    if (opcode == GROUP_7 && modrm == MODRM_WRPKRU) {
        *hit = (struct banned_hit){BANNED_WRPKRU, at, at};
        return true;
    }
    if (opcode == GROUP_15 && mod != 3 && reg == 5) {
        *hit = (struct banned_hit){BANNED_XRSTOR, at, at};
        return true;
    }
    if (opcode == GROUP_15 && mod == 3 && reg == 3) {
        /* A LOCK or a later F2 in the run does not clear it: processors need not agree on those. */
        const size_t distance =
            prefix_distance(bytes + at, at < PREFIXES_MAX ? at : PREFIXES_MAX, PREFIX_REP);
        if (distance != 0) {
            *hit = (struct banned_hit){BANNED_WRGSBASE, at - distance, at};
            return true;
        }
    }
    return false;
}

bool banned_find(const uint8_t *bytes, size_t size, size_t from, bool avx2, struct banned_hit *hit)
{
    if (size < BANNED_SIZE)
        return false;
    const size_t end = size - BANNED_SIZE + 1;

    for (size_t at = from; at < end; at++) {
        at = avx2 ? skip_avx2(bytes, at, end) : skip_sse2(bytes, at, end);
        if (at < end && bytes[at] == ESCAPE && is_banned_at(bytes, at, hit))
            return true;
    }
    return false;
}

const char *banned_name(enum banned_kind kind)
{
    static const char names[][sizeof("WRGSBASE")] = {
        [BANNED_WRPKRU] = "WRPKRU",
        [BANNED_XRSTOR] = "XRSTOR",
        [BANNED_WRGSBASE] = "WRGSBASE",
    };
    return names[kind];
}
