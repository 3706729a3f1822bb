/* The supervisor's end of the trace ring, against writers that stop halfway. */
#include "cli/supervisor/trace_drain.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static struct trace_ring ring;
static uint32_t taken;

static void take(void *data, const struct trace_record *record)
{
    (void)data;
    taken = taken * 10 + record->value;
}

static struct trace_slot *write_up_to(enum trace_phase phase, uint64_t tag, uint32_t value)
{
    struct trace_slot *slot = &ring.slots[ring.head++ % TRACE_SLOTS];
    slot->record.value = value;
    slot->state = slot_state(phase, tag);
    return slot;
}

static int start_afresh(void **state)
{
    (void)state;
    memset(&ring, 0, sizeof ring);
    taken = 0;
    return 0;
}

static void passes_unfinished_slots_only_when_told(void **state)
{
    (void)state;
    write_up_to(SLOT_DONE, 0, 1);
    const struct trace_slot *drawn = write_up_to(SLOT_FREE, 0, 2);
    const struct trace_slot *begun = write_up_to(SLOT_WRITING, (uint64_t)getpid(), 3);
    write_up_to(SLOT_DONE, 0, 4);
    assert_true(trace_drain(&ring, false, take, NULL));
    assert_false(trace_drain(&ring, false, take, NULL));
    assert_int_equal(taken, 1);
    assert_true(trace_drain(&ring, true, take, NULL));
    assert_int_equal(taken, 14);
    assert_int_equal(drawn->state, slot_state(SLOT_FREE, 1));
    assert_int_equal(begun->state, slot_state(SLOT_REVOKED, (uint64_t)getpid()));
}

static void reuses_a_revoked_slot_once_its_writer_is_out(void **state)
{
    (void)state;
    const struct trace_slot *alive = write_up_to(SLOT_REVOKED, (uint64_t)getpid(), 1);
    const struct trace_slot *dead = write_up_to(SLOT_REVOKED, INT32_MAX, 2); /* beyond any pid_max */
    const struct trace_slot *released = write_up_to(SLOT_RELEASED, 0, 3);
    assert_true(trace_drain(&ring, false, take, NULL));
    assert_int_equal(taken, 0);
    assert_int_equal(alive->state, slot_state(SLOT_REVOKED, (uint64_t)getpid()));
    assert_int_equal(dead->state, slot_state(SLOT_FREE, 1));
    assert_int_equal(released->state, slot_state(SLOT_FREE, 1));
}

static void takes_a_zombie_for_dead(void **state)
{
    (void)state;
    siginfo_t ending;
    const pid_t zombie = fork();
    if (zombie == 0)
        _exit(0);
    assert_int_equal(waitid(P_PID, zombie, &ending, WEXITED | WNOWAIT), 0);
    const struct trace_slot *slot = write_up_to(SLOT_REVOKED, (uint64_t)zombie, 1);
    assert_true(trace_drain(&ring, false, take, NULL));
    assert_int_equal(slot->state, slot_state(SLOT_FREE, 1));
    assert_int_equal(waitpid(zombie, NULL, 0), zombie);
}

static void stops_after_a_lap_whatever_the_head_says(void **state)
{
    (void)state;
    ring.head = UINT64_MAX;
    assert_true(trace_drain(&ring, true, take, NULL));
    assert_int_equal(ring.tail, TRACE_SLOTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(passes_unfinished_slots_only_when_told, start_afresh),
        cmocka_unit_test_setup(reuses_a_revoked_slot_once_its_writer_is_out, start_afresh),
        cmocka_unit_test_setup(takes_a_zombie_for_dead, start_afresh),
        cmocka_unit_test_setup(stops_after_a_lap_whatever_the_head_says, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
