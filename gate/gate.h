/* What C needs to know of gate.S: its labels, and the functions that it calls. A signal's handler compares
 * the interrupted address with the labels; gate.S says what holds between them. */
#ifndef LZBOX_GATE_GATE_H
#define LZBOX_GATE_GATE_H

#include <stdbool.h>
#include <stdint.h>

extern const uint8_t gate_entry[], gate_packed[], gate_entered[];
extern const uint8_t gate_return[], gate_leaving[], gate_left[], gate_end[];

static inline bool between(uint64_t address, const uint8_t *start, const uint8_t *end)
{
    return address >= (uint64_t)start && address < (uint64_t)end;
}

/* Upcalls. monitor/entry.c defines the first two, and says what holds on entry. */

/* A stub has come through the gate. The index is not to be trusted; %rcx, %r11 and %rip are not yet saved. */
void monitor_enter(uint32_t site);

/* A new thread's first function. The program goes on from the saved registers when it returns. */
void monitor_begin(void);

/* Delivers the signals that are held. */
void sigstack_finish(void);

#endif
