/* Usage: chdir_among_threads THREADS CHDIRS, in a writable folder.
 * The threads use relative paths while the first one goes back and forth between two folders. Prints how many
 * rounds they made, how many of those went wrong, and how often any thread has slept. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_barrier_t start;
static atomic_long rounds, failures;
static atomic_bool over;

static void *use_paths(void *unused)
{
    for (pthread_barrier_wait(&start); !over; rounds++) {
        const int fd = open("file", O_RDONLY);
        failures += fd < 0 || close(fd) != 0;
    }
    return unused;
}

int main(int argc, char **argv)
{
    const long threads = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    pthread_attr_t small;
    pthread_t thread = 0;
    struct rusage before;
    struct rusage usage;
    if (threads == 0 || mkdir("a", 0700) != 0 || mkdir("b", 0700) != 0 || close(creat("a/file", 0600)) != 0 ||
        close(creat("b/file", 0600)) != 0 || chdir("a") != 0)
        return 2;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_barrier_init(&start, NULL, (unsigned)threads + 1);
    for (long i = 0; i < threads; i++)
        if (pthread_create(&thread, &small, use_paths, NULL) != 0)
            return 2;
    pthread_barrier_wait(&start);
    getrusage(RUSAGE_SELF, &before);
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--) {
        for (const long seen = rounds; rounds < seen + threads;)
            sched_yield();
        failures += chdir(i % 2 != 0 ? "../a" : "../b") != 0;
    }
    getrusage(RUSAGE_SELF, &usage);
    over = true;
    printf("rounds=%ld failures=%ld sleeps=%ld\n", (long)rounds, (long)failures,
           usage.ru_nvcsw - before.ru_nvcsw);
    return 0;
}
