/* hooked SCENE: makes the calls that plugin_hooks.py and tracing.py expect, and prints what came of them. */
#include "tests/plugins/servant.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 16, CALLS = 2000, SIGNALS_EACH = 50 };

static _Atomic long made, running;
static _Thread_local volatile sig_atomic_t handled;

static void call_in_handler(int number)
{
    (void)number;
    syscall(SYS_getppid);
    made++;
    handled++;
}

static void note_signal(int number)
{
    (void)number;
    handled++;
}

static void *call_through_storm(void *unused)
{
    for (long i = 0; i < CALLS || handled < SIGNALS_EACH; i++, made++) {
        syscall(SYS_getppid);
        if (i >= CALLS)
            usleep(100);
    }
    running--;
    return unused;
}

static void storm(void)
{
    pthread_t threads[THREADS];
    signal(SIGUSR1, call_in_handler);
    running = THREADS;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, call_through_storm, NULL);
    while (running > 0)
        for (int i = 0; i < THREADS; i++)
            pthread_kill(threads[i], SIGUSR1);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", (long)made);
}

static void interrupted(void)
{
    signal(SIGUSR1, note_signal);
    for (int i = 0; i < 20; i++)
        getppid();
    printf("%d\n", handled);
}

static void *call_twice(void *unused)
{
    getppid();
    getppid();
    return unused;
}

static void life(void)
{
    pthread_t thread;
    getppid();
    for (int i = 0; i < 2; i++) {
        pthread_create(&thread, NULL, call_twice, NULL);
        pthread_join(thread, NULL);
    }
    signal(SIGUSR1, note_signal);
    raise(SIGUSR1);
    if (fork() == 0)
        _exit(3);
    wait(NULL);
    execl("/bin/true", "true", NULL);
}

/* It waits in a way that makes no call, so that the calls do not depend on timing. */
static void *count_to(void *limit)
{
    for (long i = 0; i < (long)limit; i++)
        close(-1);
    dup(-1);
    running--;
    while (running >= 0)
        continue;
    return NULL;
}

static void threads(void)
{
    pthread_t thread;
    running = 3;
    for (long i = 1; i <= 3; i++)
        pthread_create(&thread, NULL, count_to, (void *)(10 * i));
    while (running > 0)
        continue;
}

static void edited(void)
{
    char text[16] = "";
    const int fd = open("/alias", O_RDONLY);
    printf("%s ", fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? text : strerrorname_np(errno));
    printf("%d %d %d\n", getuid(), getppid(), getgid());
}

static void served(void)
{
    const long forked = syscall(SYS_getppid, ASK_FORK);
    printf("%ld %s ", forked, strerrorname_np(errno));
    printf("%ld %ld ", syscall(SYS_getppid, ASK_HEAP_CHECK), syscall(SYS_getppid, ASK_HEAP_CHECK));
    printf("%d\n", fcntl((int)syscall(SYS_getppid, ASK_OPEN, "/dev/null"), F_GETFL) & O_ACCMODE);
}

static void vectors(void)
{
    static const uint32_t unmasked = 0;
    static const uint32_t usual = 0x1f80;
    int kept = 0;
    for (int i = 0; i < 20; i++) {
        uint64_t value = SYS_getppid;
        __asm__ volatile("movq %0, %%xmm0; ldmxcsr %1; syscall; ldmxcsr %2; movq %%xmm0, %0"
                         : "+a"(value)
                         : "m"(unmasked), "m"(usual)
                         : "rcx", "r11", "xmm0");
        kept += value == SYS_getppid;
    }
    printf("%d\n", kept);
}

long twice(long value);
long thrice(long value);

long twice(long value)
{
    return 2 * value;
}

long thrice(long value)
{
    return 3 * value;
}

static void functions(void)
{
    long (*volatile first)(long) = twice;
    long (*volatile second)(long) = thrice;
    signal(SIGUSR1, note_signal);
    const long results[] = {first(1), first(2), second(1), (long)umask(0)};
    printf("%ld %ld %ld %d\n", results[0], results[1], results[2], handled);
}

static void clocks(void)
{
    struct timeval day;
    struct timespec deadline;
    unsigned processor = 0;
    sem_t never;
    gettimeofday(&day, NULL);
    clock_gettime(CLOCK_REALTIME, &deadline);
    sem_init(&never, 0, 0);
    /* Unless they are moved back, these lie years ahead. */
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL);
    sem_timedwait(&never, &deadline);
    printf("%ld %ld %ld %llu %llu\n", time(NULL), day.tv_sec, deadline.tv_sec, __builtin_ia32_rdtsc(),
           __builtin_ia32_rdtscp(&processor));
}

/* After a clone, whose hook has followed a bad pointer. */
static void cloned(void)
{
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
        _exit(0);
    printf("%d\n", wait(NULL) > 0);
}

static void failures(void)
{
    for (int i = 0; i < 400; i++)
        putchar(syscall(SYS_getppid) < 0 || syscall(SYS_getpgid, 0) < 0 ? 'x' : '.');
}

static void decoded(void)
{
    const struct sockaddr_in address = {AF_INET, htons(9), {htonl(INADDR_LOOPBACK)}, {0}};
    open("/no/such\n\"file\033", O_WRONLY | O_CREAT | O_CLOEXEC, 0640);
    open((const char *)8, O_RDONLY);
    close(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    (void)connect(-1, (const struct sockaddr *)&address, sizeof address);
    syscall(1000, 1, 2, 3, 4, 5, 6);
    signal(SIGUSR1, note_signal);
    kill(getpid(), SIGUSR1);
}

static void killed(void)
{
    for (int i = 0; i < 20000; i++)
        close(-1);
    kill(getpid(), SIGKILL);
}

/* Some die in the middle of a record. */
static void massacre(void)
{
    for (int i = 0; i < 30; i++) {
        const pid_t child = fork();
        if (child == 0)
            for (;;)
                getppid();
        usleep(1000);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"storm", storm},   {"cloned", cloned},     {"interrupted", interrupted},
                  {"life", life},     {"threads", threads},   {"edited", edited},
                  {"served", served}, {"vectors", vectors},   {"functions", functions},
                  {"clocks", clocks}, {"failures", failures}, {"decoded", decoded},
                  {"killed", killed}, {"massacre", massacre}};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes && argc == 2; i++)
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    return 2;
}
