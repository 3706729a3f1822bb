/* Usage: observed SCENE. Plays a scene for tests/plugins/observer.c, or for the example plugins. */
#include "tests/plugins/observer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ASK(...) ask(&(const long[6]){__VA_ARGS__})

enum { THREADS = 16, ROUNDS = 300, FORK_EVERY = 100, CHILD_ROUNDS = 10, SINK = 9 };

static volatile sig_atomic_t handled, sender;
static _Atomic long calls;
static jmp_buf back;

static long ask(const long (*words)[6])
{
    const long *arg = *words;
    const long result = syscall(SYS_getppid, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
    return result < 0 ? -errno : result;
}

static void note(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    handled++;
    sender = info->si_pid;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
}

static void reap(pid_t child)
{
    int status = 1;
    if (waitpid(child, &status, 0) != child || status != 0)
        abort();
}

static void buffers(void)
{
    int ends[2];
    char first[2];
    char second[16];
    struct iovec parts[] = {{first, sizeof first}, {second, sizeof second}};
    if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) != 0 || write(ends[0], "abcde", 5) != 5 ||
        readv(ends[1], parts, 2) != 5)
        abort();
}

static void paths(void)
{
    syscall(SYS_open, "link/file", O_RDONLY);
    syscall(SYS_rename, "link/file", "link/other");
}

static void *nothing(void *unused)
{
    return unused;
}

static void life(void)
{
    pthread_t thread;
    for (int i = 0; i < 2; i++)
        if (pthread_create(&thread, NULL, nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
            abort();
    const pid_t child = fork();
    if (child == 0)
        execl("/proc/self/exe", "observed", "count", NULL);
    reap(child);
}

static void count(void)
{
    printf("%ld\n", ASK(OBSERVE_COUNT));
}

static void waits(void)
{
    printf("%ld %ld", ASK(OBSERVE_WAIT, 1, 0, -1), ASK(OBSERVE_WAIT, 0, getpid(), 50000000));
    const pid_t silent = fork();
    if (silent == 0)
        _exit(0);
    printf(" %ld", ASK(OBSERVE_WAIT, 0, silent, -1)); /* it is a zombie by then */
    const pid_t waker = fork();
    if (waker == 0)
        _exit(ASK(OBSERVE_COUNT) != 1);
    printf(" %ld\n", ASK(OBSERVE_WAIT, 0, waker, -1));
}

static void files(void)
{
    ASK(OBSERVE_WRITE);
    const pid_t child = fork();
    if (child == 0)
        _exit(ASK(OBSERVE_WRITE) != 1 || ASK(OBSERVE_CLOSE) != 0 || ASK(OBSERVE_WRITE) != -EBADF);
    reap(child);
    ASK(OBSERVE_WRITE);
}

static void signals(void)
{
    static volatile int is_held;
    timer_t timer = NULL;
    handle(SIGALRM, note), handle(SIGUSR1, note), handle(SIGUSR2, note), handle(SIGSEGV, note);
    timer_create(
        CLOCK_MONOTONIC,
        &(struct sigevent){.sigev_signo = SIGALRM, .sigev_value.sival_ptr = (void *)(uintptr_t)&is_held},
        &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL);
    while (is_held == 0)
        continue;
    const int early = handled;
    const long value = ASK(OBSERVE_REGISTER, 0, 0, 0, 0, 77);
    printf("%d %d %ld", early, handled, value);
    raise(SIGUSR2);
    printf(" %d", handled);
    ASK(OBSERVE_INJECT, SIGUSR1);
    ASK(OBSERVE_INJECT, SIGSEGV);
    printf(" %d %d\n", handled, sender);
    fflush(stdout);
    syscall(SYS_tkill, gettid(), SIGUSR1);
    ASK(OBSERVE_EXIT, 7);
}

/* Each starts with an instruction that a hook can move. The second ends in a tail call of the first. */
__asm__(".text\n.type doubled, @function\n.type tail, @function\n.type leaps, @function\n"
        "doubled: lea (%rdi, %rdi), %rax\nret\n"
        "tail: inc %rdi\njmp doubled\n"
        "leaps: mov %rsi, %rax\njmp *%rax\n");
long doubled(long value);
long tail(long value);
long leaps(long value, void (*next)(void));

static void leap_back(void)
{
    longjmp(back, 1);
}

static void returns(void)
{
    for (volatile int i = 0; i < 200; i++)
        if (setjmp(back) == 0)
            leaps(0, leap_back);
    printf("%ld %ld\n", doubled(3), tail(4));
}

static void call_and_count(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    const int saved = errno;
    syscall(SYS_getsid, 0);
    calls++;
    errno = saved;
}

static void work(long thread, const char *name, int rounds)
{
    for (int i = 0; i < rounds; i++) {
        char line[64];
        syscall(SYS_getpgid, 0);
        if (write(SINK, line, (size_t)snprintf(line, sizeof line, "%s %ld %d\n", name, thread, i)) < 0)
            abort();
    }
}

static void *work_and_fork(void *thread)
{
    for (int i = 0; i < ROUNDS / FORK_EVERY; i++) {
        work((long)thread, "parent", FORK_EVERY);
        const pid_t child = fork();
        if (child == 0) {
            work((long)thread, "child", CHILD_ROUNDS);
            _exit(0);
        }
        reap(child);
    }
    return NULL;
}

/* Prints how many calls of getsid the handlers have made. */
static void crowd(void)
{
    pthread_t threads[THREADS];
    dup2(open("/dev/null", O_WRONLY), SINK);
    handle(SIGALRM, call_and_count);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work_and_fork, (void *)i);
    for (long i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", calls);
}

static void *call_once(void *unused)
{
    getppid();
    return unused;
}

/* One call on the first thread, one on each of two more, one in a child, and a child that shares the memory.
 */
static void tour(void)
{
    static char name[] = "/missing";
    pthread_t thread;
    pid_t child = 0;
    getppid();
    for (int i = 0; i < 2; i++)
        if (pthread_create(&thread, NULL, call_once, NULL) != 0 || pthread_join(thread, NULL) != 0)
            abort();
    if (posix_spawn(&child, name, NULL, NULL, (char *[]){name, NULL}, NULL) == 0)
        abort();
    if ((child = fork()) == 0)
        _exit(call_once(NULL) != NULL);
    reap(child);
    getppid();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"buffers", buffers}, {"paths", paths}, {"life", life},       {"count", count},
                  {"waits", waits},     {"files", files}, {"signals", signals}, {"returns", returns},
                  {"crowd", crowd},     {"tour", tour}};
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    return 2;
}
