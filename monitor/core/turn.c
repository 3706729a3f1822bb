/* A lock with two sides. It is never handed to a sleeping thread, since every other would then sleep too, and
 * a busy process would pay a context switch for each call. Waiters are woken one at a time, and try again.
 * Two rules keep that fair: a side lets only so many in while the other sleeps, and a waiter that keeps
 * losing closes the other side. */
#include "monitor/core/turn.h"

_Atomic uint32_t turn_taken_by_monitor, turn_given_by_monitor;

#define LOSSES_MAX 16

static struct turns {
    struct lock lock;    /* guards the rest, and each task's `turn` */
    enum turn_side side; /* whose turn it is, or was last */
    uint32_t inside;     /* how many tasks have it */
    uint32_t overtaking; /* how many have joined it while others slept */
    struct waiters {
        uint32_t count;
        uint32_t starving;     /* how many have lost too often */
        bool asleep;           /* there are some, and none has been woken since one last ran */
        _Atomic uint32_t bell; /* their futex */
    } waiters[2];              /* by side */
} turns;

static bool may_enter(const struct task_turn *turn)
{
    if (turns.inside != 0 && (turns.side != turn->side || turns.overtaking >= OVERTAKING_MAX))
        return false;
    return turn->starving || turns.waiters[!turn->side].starving == 0;
}

void turn_take(struct task *task, enum turn_side side)
{
    struct waiters *waiters = &turns.waiters[side];
    lock(&turns.lock);
    task->turn = (struct task_turn){.taken = true, .side = side};
    turn_taken_by_monitor += side == TURN_MONITOR;
    for (uint32_t losses = 1; !may_enter(&task->turn); losses++) {
        const uint32_t bell = waiters->bell;
        waiters->asleep = true;
        waiters->starving += losses == LOSSES_MAX;
        task->turn.starving = losses >= LOSSES_MAX;
        waiters->count++;
        unlock(&turns.lock);
        task_wait(&waiters->bell, bell);
        lock(&turns.lock);
        waiters->asleep = --waiters->count != 0;
    }
    waiters->starving -= task->turn.starving;
    task->turn = (struct task_turn){.taken = true, .side = side, .inside = true};
    turns.side = side;
    turns.inside++;
    turns.overtaking += turns.waiters[!side].asleep || waiters->asleep;
    unlock(&turns.lock);
}

void turn_give(struct task *task)
{
    int32_t wake[2] = {0};
    if (!task->turn.taken)
        return;
    lock(&turns.lock);
    turn_given_by_monitor += task->turn.side == TURN_MONITOR;
    turns.inside -= task->turn.inside;
    turns.waiters[task->turn.side].starving -= task->turn.starving; /* it may have died while it waited */
    task->turn = (struct task_turn){0};
    for (uint32_t side = 0; side < 2 && turns.inside == 0; side++) {
        struct waiters *waiters = &turns.waiters[side];
        if (waiters->asleep && (waiters->starving != 0 || turns.waiters[!side].starving == 0))
            wake[side] = waiters->starving != 0 ? INT32_MAX : 1;
        waiters->asleep &= wake[side] == 0;
        turns.overtaking = 0;
    }
    unlock(&turns.lock);
    for (uint32_t side = 0; side < 2; side++)
        if (wake[side] != 0)
            task_wake(&turns.waiters[side].bell, wake[side]);
}

void turn_reset(void)
{
    turns = (struct turns){0};
    turn_taken_by_monitor = turn_given_by_monitor = 0;
    task_self()->turn.taken = false;
}
