/* Faults on generated code that the monitor has caused, by keeping a page from being writable and executable
 * at once. Each function takes code_lock, and returns true if the access can be tried again. */
#ifndef LZBOX_MONITOR_CODE_FAULT_H
#define LZBOX_MONITOR_CODE_FAULT_H

#include <stdbool.h>
#include <stdint.h>

/* The program has faulted on a page of code. `error` is the processor's page-fault error code. */
bool fault_on_code(uint64_t address, uint64_t error);

/* The monitor has faulted on a store to this range of the program's memory. */
bool fault_on_store(uint64_t address, uint64_t size);

#endif
