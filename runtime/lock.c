/* The mutex of lock.h: a short spin, and then a sleep on a futex. */
#include "runtime/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>

void lock(struct lock *mutex)
{
    monitor_count_lock(1);
    for (uint32_t spins = 0; spins < 100; spins++) {
        uint32_t expected = 0;
        if (atomic_compare_exchange_weak(&mutex->word, &expected, 1))
            return;
        __builtin_ia32_pause();
    }
    /* Futex calls ignore keys, so the program can wake this sleep or requeue it out of unlock's reach. Hence
     * the time limit. It grows, or thousands of waiters would leave the holder no processor. */
    struct timespec patience = {.tv_nsec = 20000000};
    while (atomic_exchange(&mutex->word, 2) != 0)
        if (monitor_futex(&mutex->word, FUTEX_WAIT_PRIVATE, 2, &patience) == -ETIMEDOUT) {
            monitor_stalled();
            patience.tv_nsec *= patience.tv_nsec < 200000000 ? 5 : 1;
        }
}

void unlock(struct lock *mutex)
{
    if (atomic_exchange(&mutex->word, 0) == 2)
        monitor_futex(&mutex->word, FUTEX_WAKE_PRIVATE, 1, NULL);
    monitor_count_lock(-1);
}
