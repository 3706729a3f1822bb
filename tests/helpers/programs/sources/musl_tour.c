/* What musl does in its own way: detached threads, cancellation, posix_spawn, and calls on every thread. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 24 };

static sem_t posted;

static void *post(void *unused)
{
    sem_post(&posted);
    return unused;
}

static void *sleep_for_ever(void *unused)
{
    post(unused);
    for (;;)
        pause();
    return unused;
}

static void handle(int number)
{
    (void)number;
    sem_post(&posted);
}

static int detaches(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, post, NULL) == 0 && pthread_detach(thread) == 0 &&
           sem_wait(&posted) == 0;
}

static int cancels(void)
{
    pthread_t thread;
    void *result = NULL;
    return pthread_create(&thread, NULL, sleep_for_ever, NULL) == 0 && sem_wait(&posted) == 0 &&
           setgid(getgid()) == 0 && pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
           result == PTHREAD_CANCELED;
}

static int spawns(char *program)
{
    pid_t child;
    int status = 0;
    return posix_spawn(&child, program, NULL, NULL, (char *[]){program, program, NULL}, NULL) == 0 &&
           waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return 7;
    sem_init(&posted, 0, 0);
    signal(SIGUSR1, handle);
    int good = 0;
    for (int round = 0; round < ROUNDS; round++)
        good +=
            detaches() && cancels() && spawns(argv[0]) && raise(SIGUSR1) == 0 && sem_trywait(&posted) == 0;
    printf("%d good rounds\n", good);
    return 0;
}
