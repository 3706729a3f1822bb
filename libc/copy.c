/* musl copies even a few bytes with `rep movs`, whose start takes longer than a parser spends on a whole
 * token. These two take its place, and like it use no vector register. Both are here, since musl's memmove
 * would bring its memcpy. */
#include <stdint.h>
#include <string.h>

#define SHORT_COPY 32

/* Copies from `width` to twice as many bytes. Both loads come first, so the two ranges may overlap. */
static inline __attribute__((always_inline)) void copy_ends(char *to, const char *from, size_t size,
                                                            size_t width)
{
    uint64_t head[2];
    uint64_t tail[2];
    __builtin_memcpy(head, from, width);
    __builtin_memcpy(tail, from + size - width, width);
    __builtin_memcpy(to, head, width);
    __builtin_memcpy(to + size - width, tail, width);
}

__attribute__((weak)) void *memmove(void *to, const void *from, size_t size)
{
    void *const start = to;
    if (size > SHORT_COPY && (uintptr_t)to - (uintptr_t)from >= size) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
        return start;
    }
    for (; size > SHORT_COPY; size -= 16) /* backwards, since `to` lies within the source */
        copy_ends((char *)to + size - 16, (const char *)from + size - 16, 16, 8);
    if (size >= 16)
        copy_ends(to, from, size, 16);
    else if (size >= 8)
        copy_ends(to, from, size, 8);
    else if (size >= 4)
        copy_ends(to, from, size, 4);
    else if (size >= 2)
        copy_ends(to, from, size, 2);
    else if (size == 1)
        copy_ends(to, from, size, 1);
    return start;
}

__attribute__((weak, alias("memmove"))) void *memcpy(void *restrict to, const void *restrict from,
                                                     size_t size);
