/* The monitor's mutex. No code of the program's runs on a thread that holds one, because signals wait until
 * the thread leaves the monitor. It is not recursive. monitor/entry.c gives the order of the locks. */
#ifndef LZBOX_RUNTIME_LOCK_H
#define LZBOX_RUNTIME_LOCK_H

#include <stdatomic.h>
#include <stdint.h>

struct lock {
    _Atomic uint32_t word; /* 0: free; 1: held; 2: held, and someone may be asleep */
};

void lock(struct lock *mutex);
void unlock(struct lock *mutex);

/* Upcalls, which monitor/entry.c defines. Another process that shares this memory can be killed while it
 * holds a lock. So each thread counts the locks that it holds, and a thread that has waited long looks for a
 * dead holder. */
void monitor_count_lock(int32_t change);
void monitor_stalled(void);
int64_t monitor_futex(_Atomic uint32_t *word, uint32_t operation, uint32_t value, const void *timeout);

#endif
