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
    REGION_SHARED,  /* shared memory that is not executable */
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
    bool from_file;     /* it was mapped as a file's code */
    bool writable;      /* as far as the program knows. Kept for executable and for shared memory */
    bool writes_itself; /* the reason for REGION_XOL */
    bool staged;        /* its pages came from the staging area, and so are a mapping apart from older ones */
    /* The next three are for shared memory (shared.h), which may have any kind up to REGION_CODE. */
    bool write_protected; /* it is writable, but kept read-only because a copy of it may run */
    uint32_t era;         /* when no other process could yet reach it, by the count of forks; or 0 */
    uint64_t object;      /* the same in all mappings of one file or segment; 0 in private memory */
    uint64_t origin;      /* for shared memory and a file's code, the address that offset 0 would have */
    const struct code_name *name; /* of a file's code, or NULL */
    struct function_tables functions;
};

/* The region at `address`, cut to lie between `start` and `end`; or the gap from `address` on. Needs
 * code_lock, as does all that follows unless it says otherwise. */
struct region region_around(uint64_t address, uint64_t start, uint64_t end);

static inline struct region region_at(uint64_t address, uint64_t end)
{
    return region_around(address, address, end);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_REGIONS(part, first, last)                                                                       \
    for (struct region part = region_at(first, last); (part).start < (last);                                 \
         (part) = region_at((part).end, last))

/* True if a region of this kind or a later one overlaps the range. Needs no lock. */
bool regions_reach(uint64_t start, uint64_t end, enum region_kind least);

/* The next region of a shared object, in no order, or NULL. `*cursor` starts at 0. */
const struct region *regions_of_object(uint64_t object, size_t *cursor);

/* Differs after every change. Needs no lock. */
uint32_t regions_version(void);

/* True if the range may have been set since that version. */
bool regions_changed(uint32_t since, uint64_t start, uint64_t end);

/* How many regions hold private generated code. */
size_t regions_generated(void);

/* Check this before anything becomes executable. Without room, regions_set may leave the list as it is. */
bool regions_have_room(void);

void regions_set(const struct region *region);

#endif
