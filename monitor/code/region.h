/* The list of the ranges in the program's address space that need the monitor's attention.
 *
 * Safety rests on one rule: every page that is really executable is listed as REGION_CODE or a later kind. So
 * a call that meets nothing listed can do no harm, and takes no lock. After the program has raced with
 * itself, a page may be listed as something that it no longer is, which harms only the program. */
#ifndef LZBOX_MONITOR_CODE_REGION_H
#define LZBOX_MONITOR_CODE_REGION_H

#include "runtime/lock.h"
#include "scanner/function.h"

/* This lock is held to make anything executable, and across each change to the list and the system call that
 * causes it. It also guards the staging area, sites and stubs. */
extern struct lock code_lock;

/* The order matters: callers ask for a kind "or any later one". */
enum region_kind {
    REGION_PLAIN,   /* not listed */
    REGION_SHARED,  /* can never be executable, since it can change through another mapping */
    REGION_DORMANT, /* a file's code that is not executable at present */
    REGION_PENDING, /* executable as far as the program knows; a page is scanned when it is first run */
    REGION_XOL,     /* likewise, but the page stays data, and runs out of line */
    REGION_CODE,    /* this and the kinds after it may really be executable */
    REGION_VDSO,    /* the kernel's code, which is never patched */
    REGION_STUBS,   /* stubs and out-of-line code, which no call of the program may change */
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
