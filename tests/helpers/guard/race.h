/* Runs attempts against a rival that changes what they mean, while a third thread forks and execs. */
#ifndef TESTS_GUARD_RACE_H
#define TESTS_GUARD_RACE_H

#include "tests/helpers/guard/stress.h"

enum outcome { ALLOWED, REFUSED, BREACH, OTHER, OUTCOMES };

struct race {
    enum outcome (*attempt)(void);
    void (*flip)(bool bad);
    bool rival_is_process;
    bool may_never_refuse;
    unsigned long count;
    char *const *sequel; /* a command that exits 0 if the sandbox still holds */

    atomic_ulong seen[OUTCOMES];
    atomic_bool over;
};

static inline void *keep_flipping(void *argument)
{
    const struct race *race = argument;
    const time_t end = time(NULL) + 2 * PATIENCE;
    for (bool bad = true; time(NULL) < end; bad = !bad)
        race->flip(bad);
    return NULL;
}

/* Goes past the count until both outcomes have occurred, so that a rival that never ran cannot pass. */
static inline void *keep_attempting(void *argument)
{
    struct race *race = argument;
    const time_t end = time(NULL) + PATIENCE;
    for (unsigned long made = 0; race->seen[BREACH] == 0 && time(NULL) < end; made++) {
        if (made >= race->count && race->seen[ALLOWED] > 0 &&
            (race->seen[REFUSED] > 0 || race->may_never_refuse))
            break;
        race->seen[race->attempt()]++;
    }
    race->over = true;
    /* Some are to be under way at the last execve. */
    while (race->seen[BREACH] == 0 && time(NULL) < end)
        race->attempt();
    return NULL;
}

/* The child has a copy of the monitor as the other threads left it, in the middle of their calls. */
static inline bool child_is_confined(const struct race *race)
{
    const pid_t child = fork_child();
    if (child == 0) {
        if (race->attempt() != BREACH)
            execv(race->sequel[0], race->sequel);
        _exit(1);
    }
    return wait_for(child) == 0;
}

/* Prints counts, and ends in the sequel. */
static inline _Noreturn void run_race(struct race *race)
{
    const pid_t rival = race->rival_is_process ? fork_child() : -1;
    if (rival == 0) {
        keep_flipping(race);
        _exit(0);
    }
    if (rival < 0)
        start_thread(keep_flipping, race);
    start_thread(keep_attempting, race);

    unsigned long escapes = 0;
    do {
        escapes += !child_is_confined(race);
        for (int i = 0; i < 10 && !race->over; i++)
            pause_for(2000);
    } while (!race->over);
    if (rival > 0) {
        kill(rival, SIGKILL);
        wait_for(rival);
    }
    printf("allowed=%lu refused=%lu breaches=%lu other=%lu escapes=%lu\n", race->seen[ALLOWED],
           race->seen[REFUSED], race->seen[BREACH], race->seen[OTHER], escapes);
    fflush(stdout);
    /* A rival that replaces descriptors can make it fail. */
    for (int i = 0; i < 10000; i++)
        execv(race->sequel[0], race->sequel);
    give_up(__LINE__, "able to exec");
}

#endif
