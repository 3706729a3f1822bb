/* The string functions of the monitor. They use no vector register, because those hold the program's values.
 */
#include "runtime/string.h"

#include <stdint.h>

/* glibc's header names the parameters in its own reserved style. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

#define ONES UINT64_C(0x0101010101010101)

static inline uint64_t word_at(const void *bytes)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    if (size <= 128) { /* a path or its components, for which the string instruction is slow to start */
        size_t done = 0;
        for (uint64_t word; done + sizeof word <= size; done += sizeof word) {
            word = word_at((const uint8_t *)from + done);
            __builtin_memcpy((uint8_t *)to + done, &word, sizeof word);
        }
        for (; done < size; done++)
            ((uint8_t *)to)[done] = ((const uint8_t *)from)[done];
        return to;
    }
    void *next = to;
    __asm__ volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(size) : : "memory");
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    uint8_t *target = to;
    const uint8_t *source = from;
    if ((uintptr_t)to - (uintptr_t)from >= size) {
        __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(size) : : "memory");
        return to;
    }
    for (uint64_t word; size >= sizeof word; size -= sizeof word) {
        __builtin_memcpy(&word, source + size - sizeof word, sizeof word);
        __builtin_memcpy(target + size - sizeof word, &word, sizeof word);
    }
    while (size-- > 0)
        target[size] = source[size];
    return to;
}

void *memset(void *to, int value, size_t size)
{
    void *next = to;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(value) : "memory");
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const uint8_t *a = left;
    const uint8_t *b = right;
    size_t i = 0;
    while (i + sizeof(uint64_t) <= size && word_at(a + i) == word_at(b + i))
        i += sizeof(uint64_t);
    for (; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

void *memchr(const void *bytes, int value, size_t size)
{
    const uint8_t *at = bytes;
    size_t i = 0;
    /* Only aligned words are read, so that none reaches into a page beyond the first match. */
    for (; (uintptr_t)at % sizeof(uint64_t) == 0 && i + sizeof(uint64_t) <= size; i += sizeof(uint64_t)) {
        const uint64_t differences = word_at(at + i) ^ ONES * (uint8_t)value;
        const uint64_t zeros = (differences - ONES) & ~differences & ONES << 7;
        if (zeros != 0)
            return (void *)(uintptr_t)(at + i + __builtin_ctzll(zeros) / 8);
    }
    for (; i < size; i++)
        if (at[i] == (uint8_t)value)
            return (void *)(uintptr_t)(at + i);
    return NULL;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length] != '\0')
        length++;
    return length;
}

int strncmp(const char *left, const char *right, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (left[i] != right[i] || left[i] == '\0')
            return (uint8_t)left[i] - (uint8_t)right[i];
    return 0;
}

int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, SIZE_MAX / 2);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
