/*
 * Usage: killed_sharer vfork|clone_vm|clone_files ROUNDS SECRET
 * Kills a child that shares its memory, at moments that vary, while the child is making calls. After each it
 * makes the same calls itself. A round that does not end is ended by SIGALRM.
 */
#include "tests/helpers/guard/stress.h"

#include <sched.h>
#include <sys/stat.h>

enum { STACK_SIZE = 65536, ROUND_SECONDS = 20, CODE = PROT_READ | PROT_EXEC };

static const char *secret;
static uint8_t *pages;
static atomic_int victim;

/* Between them, these take the locks for code, for descriptors and for handlers. */
static void make_calls(uint8_t *page)
{
    struct sigaction action;
    REQUIRE(syscall(SYS_open, secret, O_RDONLY) < 0);
    REQUIRE(close(open("/dev/null", O_RDONLY)) == 0);
    REQUIRE(chdir(".") == 0 && mkdir("../nowhere/inner", 0) < 0);
    REQUIRE(sigaction(SIGUSR1, NULL, &action) == 0);
    REQUIRE(mprotect(page, PAGE, CODE) == 0 && mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
}

static int be_victim(void *unused)
{
    (void)unused;
    REQUIRE(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
    victim = getpid();
    for (const time_t end = time(NULL) + ROUND_SECONDS; time(NULL) < end;)
        make_calls(pages + 2 * PAGE);
    return 1;
}

static void *kill_victim(void *microseconds)
{
    for (int i = 0; victim == 0 && i < ROUND_SECONDS * 10000; i++)
        pause_for(100);
    pause_for(*(long *)microseconds);
    REQUIRE(victim > 0 && kill(victim, SIGKILL) == 0);
    return NULL;
}

int main(int argc, char **argv)
{
    static _Alignas(16) uint8_t stack[STACK_SIZE];
    REQUIRE(argc == 4);
    const int flags = CLONE_VM | SIGCHLD | (strcmp(argv[1], "vfork") == 0 ? CLONE_VFORK : 0) |
                      (strcmp(argv[1], "clone_files") == 0 ? CLONE_FILES | CLONE_FS : 0);
    secret = argv[3];
    pages = map_memory(3 * PAGE, MAP_PRIVATE);
    for (long round = 0; round < strtol(argv[2], NULL, 10); round++) {
        long microseconds = round * 37 % 200;
        alarm(ROUND_SECONDS);
        victim = 0;
        const pthread_t killer = start_thread(kill_victim, &microseconds);
        const pid_t child = clone(be_victim, stack + sizeof stack, flags, NULL);
        REQUIRE(child > 0 && pthread_join(killer, NULL) == 0 && wait_for(child) == SIGKILL);
        make_calls(pages);
        REQUIRE(is_denied(secret));
    }
    return 0;
}
