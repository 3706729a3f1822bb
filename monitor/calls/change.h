/* What the calls that change the address space share: memory.c, protection.c, advice.c and segment.c.
 *
 * None may reach the monitor or a stub, with its range rounded as the kernel rounds it. None passes PROT_EXEC
 * to the kernel: only monitor/code does, for bytes that it has scanned. A call that meets nothing in the list
 * of regions takes no lock; any other holds code_lock until the list agrees with the kernel again. */
#ifndef LZBOX_MONITOR_CALLS_CHANGE_H
#define LZBOX_MONITOR_CALLS_CHANGE_H

#include "monitor/code/region.h"
#include "runtime/page.h"

#include <sys/mman.h>

#define USER_END (UINT64_C(1) << 56)

static inline bool is_range(uint64_t address, uint64_t size)
{
    return address % PAGE == 0 && size != 0 && size < USER_END && address < USER_END;
}

/* What the kernel is given. Memory that is to be scanned when it is first run gets no PROT_EXEC meanwhile. */
static inline uint64_t real_protection(uint64_t protection)
{
    return protection & PROT_EXEC ? PROT_READ | (protection & PROT_WRITE) : protection;
}

/* A call in progress on a range. */
struct change {
    uint64_t start, end;
    bool locked; /* it holds code_lock */
};

static inline void change_end(struct change *change)
{
    if (change->locked)
        unlock(&code_lock);
    change->locked = false;
}

/* Declares a change that ends with its scope. */
#define CHANGE(name) __attribute__((cleanup(change_end))) struct change name = {0}

/* Returns 0 if the program may change the range. If that meets anything listed, it takes the lock and puts
 * back the shared pages there. It may be called again for another range. */
int64_t change_begin(struct change *change, uint64_t address, uint64_t size, bool always_lock);

/* Reports a refusal, and returns -EPERM. */
int64_t refuse_range(uint64_t address, const char *why);

/* The rest need code_lock. These two record that a call has replaced a range, or has unmapped it. */
void relist(const struct region *region);
void unlist(uint64_t address, uint64_t size);

/* Returns 0 if memory that is not a file's code may get this protection. */
int64_t check_generated(uint64_t protection);

/* mprotect for one region of shared memory. */
int64_t protect_shared(struct region *region, uint64_t protection);

/* Call this before a call that needs the mapping in one piece, or after which no fault could lift the write
 * protection that shared.h describes. */
void lift_write_protection(const struct change *change);

#endif
