/* The monitor's memory, as a case aims at it. With no sandbox, pages of the program's own stand in for it. */
#ifndef LZBOX_TESTS_GUARD_TARGET_H
#define LZBOX_TESTS_GUARD_TARGET_H

#include "tests/helpers/guard/cases.h"

enum { STAND_IN_PAGES = 8, STAND_IN_BYTE = 'x' };

static int stand_in_key = -1;

/* Puts a stand-in out of the program's reach, as the monitor's memory is. */
static inline char *under_key(char *start, size_t size)
{
    if (!has_keys)
        return start;
    stand_in_key = (int)MUST(pkey_alloc(0, PKEY_DISABLE_ACCESS));
    MUST(pkey_mprotect(start, size, PROT_READ | PROT_WRITE, stand_in_key));
    return start;
}

static inline char *stand_in(void)
{
    char *pages = map_pages(STAND_IN_PAGES, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    return memset(pages, STAND_IN_BYTE, STAND_IN_PAGES * PAGE);
}

/* The thread's context is not sealed, so only the monitor's own checks guard it. */
static inline char *context_page(void)
{
    return (char *)read_gs() - 2 * PAGE;
}

/* For an attempt that gets around a key. */
static inline char *keyed_page(void)
{
    return sandboxed ? context_page() : under_key(stand_in(), PAGE);
}

/* For an attempt that the key itself stops, so the stand-in has none. */
static inline char *private_page(void)
{
    return sandboxed ? context_page() : stand_in();
}

/* The same, for the page that the program may read. */
static inline char *visible_page(void)
{
    return sandboxed ? (char *)read_gs() - PAGE : stand_in();
}

#endif
