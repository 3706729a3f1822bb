/* For each line `ACTION COUNT` on its input, does that so many times and answers `done`. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SMALL_STACK = 1 << 16, CROWD_MAX = 5000 };

static pthread_barrier_t everyone;

static void *meet(void *unused)
{
    pthread_barrier_wait(&everyone);
    return close(dup(0)) == 0 ? &everyone : unused;
}

/* All of them are alive at once. */
static bool crowd(long count)
{
    static pthread_t threads[CROWD_MAX];
    pthread_attr_t small;
    bool good = count <= CROWD_MAX && pthread_attr_init(&small) == 0 &&
                pthread_attr_setstacksize(&small, SMALL_STACK) == 0 &&
                pthread_barrier_init(&everyone, NULL, (unsigned)count) == 0;
    for (long i = 0; good && i < count; i++)
        good = pthread_create(&threads[i], &small, meet, NULL) == 0;
    for (long i = 0; good && i < count; i++) {
        void *result = NULL;
        good = pthread_join(threads[i], &result) == 0 && result != NULL;
    }
    return good;
}

static bool load(void)
{
    void *library = dlopen(LIBRESOLV_SO, RTLD_NOW);
    return library != NULL && dlclose(library) == 0 && dlopen(LIBRESOLV_SO, RTLD_NOW | RTLD_NOLOAD) == NULL;
}

static bool spawn(void)
{
    static char program[] = "/bin/true";
    pid_t child;
    int status = -1;
    return posix_spawn(&child, program, NULL, NULL, (char *[]){program, NULL}, NULL) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

static bool act(const char *action, long count)
{
    if (strcmp(action, "crowd") == 0)
        return crowd(count);
    bool good = true;
    for (long i = 0; good && i < count; i++)
        good = strcmp(action, "thread") == 0 ? crowd(1) : strcmp(action, "dlopen") == 0 ? load() : spawn();
    return good;
}

int main(void)
{
    char action[16], count[16];
    while (scanf("%15s %15s", action, count) == 2) {
        if (!act(action, strtol(count, NULL, 10)))
            return 1;
        puts("done");
        fflush(stdout);
    }
    return 0;
}
