/* What C needs to know of domain_switch.S: the table of entry points that it reads, and its labels. */
#ifndef LZBOX_GATE_DOMAIN_SWITCH_H
#define LZBOX_GATE_DOMAIN_SWITCH_H

#include "abi/domain_table.h"
#include "gate/thread.h"

#define DOMAIN_JUMP_SIZE 8 /* the length of the jump in lz_domain_call */
_Static_assert(sizeof(struct domain_entry) == 1 << DOMAIN_ENTRY_SHIFT &&
                   offsetof(struct domain_entry, handle) == DOMAIN_ENTRY_HANDLE &&
                   offsetof(struct domain_entry, address) == DOMAIN_ENTRY_ADDRESS &&
                   offsetof(struct domain_entry, pkru) == DOMAIN_ENTRY_PKRU &&
                   offsetof(struct domain_entry, domain) == DOMAIN_ENTRY_DOMAIN,
               "as domain_switch.S reads it");

/* These are set once, before the program starts, and so need no lock. */
extern const struct domain_entry *domain_entries;
extern uint32_t domain_entry_count;

extern const uint8_t domain_switch_enter[], domain_switch_stuck[], domain_switch_entered[],
    domain_switch_inside[];
extern const uint8_t domain_switch_leave[], domain_switch_left[], domain_switch_owing[],
    domain_switch_syscall[];
extern const uint8_t domain_switch_resuming[], domain_switch_resumed[], domain_switch_end[];

/* Leaves the monitor for the domain whose registers are saved in the thread's context. */
_Noreturn void domain_switch_resume(void);

#endif
