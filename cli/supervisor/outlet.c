#include "cli/supervisor/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define PATIENCE_NS 500000000L
#define SECOND_NS 1000000000L

struct line {
    struct line *next;
    char text[];
};

/* The lock guards all the other fields. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct line *first, *last; /* the first stays in the queue while it is being written */
    bool has_thread, released;
} outlet = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

bool outlet_has_reader(void)
{
    struct stat status;
    return fstat(STDERR_FILENO, &status) == 0 &&
           !(S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3));
}

bool outlet_may_be_kept(void)
{
    struct stat status;
    char identity[48];
    const char *journal = getenv("JOURNAL_STREAM");
    if (fstat(STDERR_FILENO, &status) != 0)
        return false;
    snprintf(identity, sizeof identity, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return S_ISREG(status.st_mode) ||
           (S_ISSOCK(status.st_mode) && journal != NULL && strcmp(journal, identity) == 0);
}

/* The number stays taken, by a descriptor that accepts no writes. */
static void let_go(void)
{
    const int fd = open("/", O_PATH | O_CLOEXEC);
    dup2(fd, STDERR_FILENO);
    close(fd);
}

/* The program may have made the file non-blocking. */
static void write_all(const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t count = write(STDERR_FILENO, text, left);
        if (count < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, -1);
            continue;
        }
        if (count <= 0)
            return;
        text += count;
        left -= (size_t)count;
    }
}

static _Noreturn void *write_queue(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&outlet.lock);
    for (;;) {
        while (outlet.first == NULL)
            pthread_cond_wait(&outlet.changed, &outlet.lock);
        struct line *line = outlet.first;
        pthread_mutex_unlock(&outlet.lock);
        write_all(line->text);
        pthread_mutex_lock(&outlet.lock);
        outlet.first = line->next;
        free(line);
        if (outlet.first == NULL && outlet.released)
            let_go();
        pthread_cond_broadcast(&outlet.changed);
    }
}

/* The wait puts a denial before the program's own complaint about it. A queue that was not empty means that
 * the reader has stalled, and then nobody waits. */
static void enqueue(struct line *line)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += PATIENCE_NS;
    deadline.tv_sec += deadline.tv_nsec / SECOND_NS;
    deadline.tv_nsec %= SECOND_NS;
    const bool stalled = outlet.first != NULL;
    *(stalled ? &outlet.last->next : &outlet.first) = line;
    outlet.last = line;
    pthread_cond_broadcast(&outlet.changed);
    while (!stalled && outlet.first != NULL &&
           pthread_cond_clockwait(&outlet.changed, &outlet.lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
}

bool outlet_write(const char *text)
{
    pthread_t thread;
    const size_t size = strlen(text) + 1;
    pthread_mutex_lock(&outlet.lock);
    outlet.has_thread = outlet.has_thread || pthread_create(&thread, NULL, write_queue, NULL) == 0;
    struct line *line = outlet.has_thread && !outlet.released ? calloc(1, sizeof *line + size) : NULL;
    const bool queued = line != NULL;
    if (queued) {
        memcpy(line->text, text, size);
        enqueue(line);
    }
    pthread_mutex_unlock(&outlet.lock);
    return queued;
}

void outlet_flush(void)
{
    pthread_mutex_lock(&outlet.lock);
    while (outlet.first != NULL)
        pthread_cond_wait(&outlet.changed, &outlet.lock);
    pthread_mutex_unlock(&outlet.lock);
}

void outlet_release(void)
{
    pthread_mutex_lock(&outlet.lock);
    outlet.released = !outlet_may_be_kept();
    if (outlet.released && outlet.first == NULL)
        let_go();
    pthread_mutex_unlock(&outlet.lock);
}
