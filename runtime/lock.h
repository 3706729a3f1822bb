/* A mutex. No program code runs on a thread that holds one, since signals wait until the monitor is left. */
#ifndef LZBOX_RUNTIME_LOCK_H
#define LZBOX_RUNTIME_LOCK_H

#include <stdatomic.h>
#include <stdint.h>

struct lock {
    _Atomic uint32_t word; /* 0: free; 1: held; 2: held, and someone may be asleep */
};

void lock(struct lock *mutex);
void unlock(struct lock *mutex);

/* The entry point to the layer above: the futex system call. */
int64_t gate_futex(_Atomic uint32_t *word, uint32_t operation, uint32_t value, const void *timeout);

#endif
