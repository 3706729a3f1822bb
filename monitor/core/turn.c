/* A lock with two sides. Once its waiters have been overtaken too often, it is handed to all of one side. */
#include "monitor/core/turn.h"

_Atomic uint32_t turn_taken_by_monitor, turn_given_by_monitor;

static struct turns {
    struct lock lock;    /* guards the rest, and each task's `turn` */
    enum turn_side side; /* whose turn it is, or was last */
    uint32_t inside;     /* how many tasks have it */
    uint32_t overtaken;  /* how many have come in since the waiters began to wait */
    struct waiters {
        uint32_t count;
        uint32_t round;        /* grows when they are handed the turn */
        bool asleep;           /* one of them has not been woken yet */
        _Atomic uint32_t bell; /* their futex */
    } waiters[2];              /* by side */
} turns;

static bool is_free_for(enum turn_side side)
{
    return turns.inside == 0 || turns.side == side;
}

static void ring(struct waiters *waiters)
{
    if (waiters->asleep)
        task_wake(&waiters->bell);
    waiters->asleep = false;
}

/* Hands over a turn that nobody has, or else lets the waiters try for it. */
static void pass_on(void)
{
    const enum turn_side next = turns.waiters[!turns.side].count != 0 ? !turns.side : turns.side;
    struct waiters *waiters = &turns.waiters[next];
    if (turns.overtaken >= OVERTAKING_MAX || waiters->count == 0) {
        turns.side = next;
        turns.inside = waiters->count;
        turns.overtaken = waiters->count = 0;
        waiters->round++;
    }
    ring(waiters);
}

void turn_take(struct task *task, enum turn_side side)
{
    struct waiters *waiters = &turns.waiters[side];
    lock(&turns.lock);
    const uint32_t round = waiters->round;
    bool may_enter = is_free_for(side) && turns.overtaken < OVERTAKING_MAX;
    task->turn = (struct task_turn){true, side, round};
    turn_taken_by_monitor += side == TURN_MONITOR;
    for (waiters->count++; !may_enter && waiters->round == round; may_enter = is_free_for(side)) {
        const uint32_t bell = waiters->bell;
        waiters->asleep = true;
        unlock(&turns.lock);
        task_wait(&waiters->bell, bell);
        lock(&turns.lock);
    }
    if (waiters->round == round) {
        waiters->count--;
        task->turn.round--;
        turns.side = side;
        turns.inside++;
        turns.overtaken += waiters->count + turns.waiters[!side].count != 0;
    }
    unlock(&turns.lock);
}

void turn_give(struct task *task)
{
    if (!task->turn.taken)
        return;
    struct waiters *waiters = &turns.waiters[task->turn.side];
    lock(&turns.lock);
    task->turn.taken = false;
    turn_given_by_monitor += task->turn.side == TURN_MONITOR;
    if (waiters->round == task->turn.round) /* it died while it waited */
        waiters->count--;
    else
        turns.inside--;
    if (turns.inside == 0)
        pass_on();
    unlock(&turns.lock);
}

void turn_reset(void)
{
    turns = (struct turns){0};
    turn_taken_by_monitor = turn_given_by_monitor = 0;
    task_self()->turn.taken = false;
}
