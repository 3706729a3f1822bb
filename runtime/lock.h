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

/* Entry points to the layers above. Another process in this memory can be killed while it holds a lock, so
 * each thread counts its own, and a long wait is a reason to look for the dead. */
void monitor_count_lock(int32_t change);
void monitor_stalled(void);
int64_t monitor_futex(_Atomic uint32_t *word, uint32_t operation, uint32_t value, const void *timeout);

#endif
