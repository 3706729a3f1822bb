/* Arithmetic on pages and sizes. page_up wraps to 0 in the last page, which callers check where it matters.
 */
#ifndef LZBOX_RUNTIME_PAGE_H
#define LZBOX_RUNTIME_PAGE_H

#include <stdint.h>

#define PAGE UINT64_C(4096)

static inline uint64_t page_down(uint64_t address)
{
    return address & ~(PAGE - 1);
}

static inline uint64_t page_up(uint64_t address)
{
    return page_down(address + PAGE - 1);
}

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
