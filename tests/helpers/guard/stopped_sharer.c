/*
 * Usage: stopped_sharer ROUNDS
 * Stops a child that shares its memory, at moments that vary, and makes calls that may have to wait for what
 * the child holds. Another thread lets the child go on only after the monitor has asked whether it lives.
 */
#include "tests/helpers/guard/stress.h"

#include <sched.h>

enum { STACK_SIZE = 65536, LONG_WAIT = 50000 };

static uint8_t *pages;
static _Atomic pid_t sharer;
static atomic_bool started;

static void make_calls(uint8_t *page)
{
    REQUIRE(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    REQUIRE(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
}

static int be_sharer(void *unused)
{
    (void)unused;
    REQUIRE(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
    for (const time_t end = time(NULL) + PATIENCE; time(NULL) < end;)
        make_calls(pages + 2 * PAGE);
    return 1;
}

/* Its calls wait for nobody: they are free, or their site is rewritten already. */
static void *let_go_on(void *unused)
{
    started = true;
    do
        pause_for(LONG_WAIT);
    while (sharer <= 0 || kill(sharer, SIGCONT) == 0);
    return unused;
}

int main(int argc, char **argv)
{
    static _Alignas(16) uint8_t stack[STACK_SIZE];
    int status = 0;
    pages = map_memory(3 * PAGE, MAP_PRIVATE);
    /* hidepid hides a process that is not dumpable even from its parent. */
    REQUIRE(argc == 2 && prctl(PR_SET_DUMPABLE, 0) == 0);
    /* Where Landlock has no scope, kill is mediated, and counting its first traps takes a lock. */
    for (int i = 0; i < HOT; i++)
        REQUIRE(kill(getpid(), 0) == 0);
    start_thread(let_go_on, NULL);
    while (!started) /* the calls with which a thread starts could wait for the child too */
        pause_for(100);
    sharer = clone(be_sharer, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    for (long round = 0; round < strtol(argv[1], NULL, 10); round++) {
        pause_for(1000 + round * 37);
        REQUIRE(kill(sharer, SIGSTOP) == 0 && waitpid(sharer, &status, WUNTRACED | WCONTINUED) == sharer);
        make_calls(pages);
        REQUIRE(kill(sharer, SIGCONT) == 0);
    }
    return 0;
}
