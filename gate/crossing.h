/* What crossing.S reads, and its addresses. Domains are numbered from 1; 0 stands for the program. */
#ifndef LZBOX_GATE_CROSSING_H
#define LZBOX_GATE_CROSSING_H

#include "gate/thread.h"

#define CROSSING_JUMP_SIZE 8
#define CROSSING_ENTRIES_MAX 65536

/* A handle's low 16 bits are its entry's index. The rest is random, so that no slip leads to another. */
struct crossing_entry {
    uint64_t handle, address;
    uint32_t pkru, domain;
    uint64_t name; /* an offset into the table that holds it */
};
_Static_assert(sizeof(struct crossing_entry) == 1 << CROSSING_SHIFT &&
                   offsetof(struct crossing_entry, handle) == CROSSING_HANDLE &&
                   offsetof(struct crossing_entry, address) == CROSSING_ADDRESS &&
                   offsetof(struct crossing_entry, pkru) == CROSSING_PKRU &&
                   offsetof(struct crossing_entry, domain) == CROSSING_DOMAIN,
               "as crossing.S reads it");

/* Set once, before the program starts. */
extern const struct crossing_entry *crossing_entries;
extern uint32_t crossing_entry_count;

static inline uint32_t domain_key(uint32_t domain)
{
    return KEY_VISIBLE + domain;
}

static inline uint32_t domain_pkru(uint32_t domain)
{
    return PKRU_PROGRAM & ~(UINT32_C(3) << 2 * domain_key(domain));
}

extern const uint8_t crossing_enter[], crossing_stuck[], crossing_entered[], crossing_inside[];
extern const uint8_t crossing_leave[], crossing_left[], crossing_owing[], crossing_syscall[];
extern const uint8_t crossing_resuming[], crossing_resumed[], crossing_end[];

_Noreturn void crossing_resume(void);

#endif
