/* What the monitor knows of the program's address space. Every executable page is listed as code. A page may
 * be listed wrongly after the program has raced with itself, which harms only the program. */
#ifndef LZBOX_MONITOR_CODE_REGION_H
#define LZBOX_MONITOR_CODE_REGION_H

#include "runtime/lock.h"
#include "scanner/function.h"

/* Held to make anything executable, and to change this list, together with the call that is the reason. Also
 * guards sites and stubs. */
extern struct lock code_lock;

enum region_kind {
    REGION_PLAIN,   /* not listed */
    REGION_SHARED,  /* can never be executable, since it can change through another mapping */
    REGION_DORMANT, /* a file's code that is not executable at present */
    REGION_PENDING, /* executable as far as the program knows; a page is scanned when it is first run */
    REGION_XOL,     /* likewise, but stays data, and runs from copies */
    REGION_CODE,    /* this and the kinds after it may really be executable */
    REGION_VDSO,
    REGION_STUBS,
};

struct region {
    uint64_t start, end;
    enum region_kind kind;
    bool from_file;     /* or, if shared, from shmat */
    bool writable;      /* as far as the program knows, besides being executable */
    bool writes_itself; /* the reason for REGION_XOL */
    struct function_tables functions;
};

/* The region or the gap at `address`, cut to lie between that and `end`. */
struct region region_at(uint64_t address, uint64_t end);

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_REGIONS(part, first, last)                                                                       \
    for (struct region part = region_at(first, last); (part).start < (last);                                 \
         (part) = region_at((part).end, last))

/* True if a region of this kind or a later one overlaps the range. Needs no lock. */
bool regions_reach(uint64_t start, uint64_t end, enum region_kind least);

/* Differs after every change. */
uint32_t regions_version(void);

/* Check before anything becomes executable. When the list is full, a region is not split, but kept whole. */
bool regions_have_room(void);

void regions_set(const struct region *region);

#endif
