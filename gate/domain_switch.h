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
                   offsetof(struct domain_entry, domain) == DOMAIN_ENTRY_DOMAIN &&
                   offsetof(struct domain_entry, timed) == DOMAIN_ENTRY_TIMED &&
                   offsetof(struct domain_entry, via) == DOMAIN_ENTRY_VIA,
               "as domain_switch.S reads it");

/* These are set once, before the program starts, and so need no lock. */
extern const struct domain_entry *domain_entries;
extern uint32_t domain_entry_count;

extern const uint8_t domain_switch_enter[], domain_switch_enter_six[], domain_switch_stuck[];
extern const uint8_t domain_switch_entered[], domain_switch_masked[];
extern const uint8_t domain_switch_leave[], domain_switch_left[], domain_switch_owing[];
extern const uint8_t domain_switch_syscall[], domain_switch_ask[], domain_switch_asked[];
extern const uint8_t domain_switch_answering[], domain_switch_answer[], domain_switch_answered[];
extern const uint8_t domain_switch_resuming[], domain_switch_resumed[], domain_switch_end[];

/* Leaves the monitor for the domain whose registers are saved in the thread's context. */
_Noreturn void domain_switch_resume(void);

/* An upcall, which sigstack/domain_switch.c defines. Runs the system call in the domain's saved registers.
 * Returns false if the domain's own call has ended instead, and the saved registers of the program hold its
 * error. */
bool sigstack_domain_call(void);

#endif
