/* Faults on generated code that the monitor has caused, by keeping a page from being writable and executable
 * at once. The last two functions take code_lock, and return true if the access can be tried again. */
#ifndef LZBOX_MONITOR_CODE_FAULT_H
#define LZBOX_MONITOR_CODE_FAULT_H

#include <stdbool.h>
#include <stdint.h>

/* Takes no lock. False if a fault on this range cannot be the monitor's doing. */
bool fault_may_be_ours(uint64_t address, uint64_t size);

/* The program has faulted on a page of code. `error` is the processor's page-fault error code. */
bool fault_on_code(uint64_t address, uint64_t error);

/* The monitor has faulted on a store to this range of the program's memory. */
bool fault_on_store(uint64_t address, uint64_t size);

#endif
