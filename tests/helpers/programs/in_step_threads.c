/* Threads whose order shows in the output. They meet at a mutex, a condition, a pipe and pthread_join, while
 * a timer's signals come. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/time.h>
#include <unistd.h>

#define THREADS 4
#define ROUNDS 50

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static uint32_t done;
static int ends[2];
static volatile sig_atomic_t ticks;

static void tick(int number)
{
    (void)number;
    ticks++;
}

static void *work(void *name)
{
    for (uint32_t i = 0; i < ROUNDS; i++) {
        uint8_t pause = 0;
        if (getrandom(&pause, 1, 0) != 1 || write(ends[1], name, 1) != 1)
            return name;
        usleep(pause);
        pthread_mutex_lock(&lock);
        printf("%s %d %d %d\n", (const char *)name, gettid(), pause, ticks);
        fflush(stdout);
        done++;
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(void)
{
    static char names[THREADS][2] = {"a", "b", "c", "d"};
    pthread_t threads[THREADS];
    char order[THREADS * ROUNDS + 1] = "";
    if (pipe(ends) != 0)
        return 1;
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 1000}}, NULL);
    for (uint32_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, names[i]);
    for (uint32_t i = 0; i < THREADS * ROUNDS; i++)
        if (read(ends[0], &order[i], 1) != 1)
            return 1;
    pthread_mutex_lock(&lock);
    while (done < THREADS * ROUNDS)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    for (uint32_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%s %llu\n", order, __builtin_ia32_rdtsc());
    return 0;
}
