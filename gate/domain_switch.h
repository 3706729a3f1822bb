/* What crossing.S reads, and its addresses. Domains are numbered from 1; 0 stands for the program. */
#ifndef LZBOX_GATE_DOMAIN_SWITCH_H
#define LZBOX_GATE_DOMAIN_SWITCH_H

#include "gate/thread.h"

#define DOMAIN_JUMP_SIZE 8
#define DOMAIN_ENTRIES_MAX 65536

/* A handle's low 16 bits are its entry's index. The rest is random, so that no slip leads to another. */
struct domain_entry {
    uint64_t handle, address;
    uint32_t pkru, domain;
    uint64_t name; /* an offset into the table that holds it */
};
_Static_assert(sizeof(struct domain_entry) == 1 << DOMAIN_ENTRY_SHIFT &&
                   offsetof(struct domain_entry, handle) == DOMAIN_ENTRY_HANDLE &&
                   offsetof(struct domain_entry, address) == DOMAIN_ENTRY_ADDRESS &&
                   offsetof(struct domain_entry, pkru) == DOMAIN_ENTRY_PKRU &&
                   offsetof(struct domain_entry, domain) == DOMAIN_ENTRY_DOMAIN,
               "as crossing.S reads it");

/* Set once, before the program starts. */
extern const struct domain_entry *domain_entries;
extern uint32_t domain_entry_count;

static inline uint32_t domain_key(uint32_t domain)
{
    return KEY_VISIBLE + domain;
}

static inline uint32_t domain_pkru(uint32_t domain)
{
    return PKRU_PROGRAM & ~(UINT32_C(3) << 2 * domain_key(domain));
}

extern const uint8_t domain_switch_enter[], domain_switch_stuck[], domain_switch_entered[],
    domain_switch_inside[];
extern const uint8_t domain_switch_leave[], domain_switch_left[], domain_switch_owing[],
    domain_switch_syscall[];
extern const uint8_t domain_switch_resuming[], domain_switch_resumed[], domain_switch_end[];

_Noreturn void domain_switch_resume(void);

#endif
