#include "cli/supervisor/trace_drain.h"

#include "cli/supervisor/liveness.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Makes the slot ready for its next lap, if it can be. False if it is to be waited for, or has just changed.
 */
static bool pass_over(struct trace_slot *slot, uint64_t state, uint64_t next, bool all)
{
    const enum trace_phase phase = (uint32_t)state;
    if ((phase == SLOT_FREE || phase == SLOT_WRITING) && !all)
        return false;
    if (phase == SLOT_WRITING || (phase == SLOT_REVOKED && !thread_has_ended((int32_t)(state >> 32))))
        next = slot_state(SLOT_REVOKED, state >> 32);
    return atomic_compare_exchange_strong(&slot->state, &state, next);
}

/* At most one lap, which holds all that was complete when it began. */
bool trace_drain(struct trace_ring *ring, bool all, record_taker *take, void *data)
{
    const uint64_t start = ring->tail;
    const uint64_t head = ring->head;
    uint64_t tail = start;
    while (tail < head && tail - start < TRACE_SLOTS) {
        struct trace_slot *slot = &ring->slots[tail % TRACE_SLOTS];
        const uint64_t state = slot->state;
        const uint64_t next = slot_state(SLOT_FREE, tail / TRACE_SLOTS + 1);
        if ((uint32_t)state == SLOT_DONE) {
            const struct trace_record record = slot->record;
            atomic_store_explicit(&slot->state, next, memory_order_release);
            take(data, &record);
            tail++;
        } else if (pass_over(slot, state, next, all)) {
            tail++;
        } else if (!all) {
            break;
        }
    }
    if (tail == start)
        return false;
    ring->tail = tail;
    ring->drained++;
    syscall(SYS_futex, &ring->drained, FUTEX_WAKE, INT32_MAX, NULL);
    return true;
}
