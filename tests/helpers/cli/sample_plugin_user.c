/* Meets each hook of tests/samples/plugin-1/sample.c, and prints what it got. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void ignore(int number)
{
    (void)number;
}

static void *ask_for_parent(void *answer)
{
    *(pid_t *)answer = getppid();
    return NULL;
}

int main(void)
{
    char folder[4096];
    pthread_t thread;
    pid_t in_thread = 0;
    const pid_t first = getppid(), second = getppid();
    if (pthread_create(&thread, NULL, ask_for_parent, &in_thread) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    if (fork() == 0)
        _exit(5);
    wait(NULL);
    signal(SIGUSR1, ignore);
    raise(SIGUSR1);
    printf("%d %d %d %d %s %lu %llu\n", first, second, in_thread, open("alias", O_RDONLY) >= 0,
           getcwd(folder, sizeof folder), (uintptr_t)l64a(41), __builtin_ia32_rdtsc());
    return 3;
}
