/* While a thread sleeps in open, the numbers that the program has not opened are closed, and are its own. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/resource.h>

enum { SOFT = 32, HARD = 64, SPARE = 20 };

static atomic_int sleeper;

static void *open_fifo(void *unused)
{
    for (sleeper = gettid(); sleeper != 0;)
        sched_yield();
    CHECK(close(open("fifo", O_WRONLY)) == 0);
    return unused;
}

/* The status is opened before the thread makes its call, so that nothing else can make that call wait. */
static void let_it_fall_asleep(void)
{
    char path[64], text[256] = "";
    while (sleeper == 0)
        sched_yield();
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", sleeper);
    const int status = open(path, O_RDONLY);
    for (sleeper = 0; strstr(text, ") S ") == NULL; usleep(100))
        CHECK(pread(status, text, sizeof text - 1, 0) > 0);
}

static void beside_a_sleeper(void)
{
    CHECK(close_range(3, UINT_MAX, 0) == 0 && dup2(STDERR_FILENO, SPARE) == SPARE);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){SOFT, HARD}) == 0);
    const pthread_t thread = start_thread(open_fifo, NULL);
    let_it_fall_asleep();
    for (int fd = SOFT; fd < 2 * HARD; fd++) {
        EXPECT_ERROR(fchdir(fd), EBADF);
        EXPECT_ERROR(dup2(fd, SPARE + 1), EBADF);
        EXPECT_ERROR(dup2(fd, fd), EBADF);
        EXPECT_ERROR(dup3(fd, fd, 0), EINVAL);
        EXPECT_ERROR(dup3(SPARE, SPARE | INT32_MIN, 0), EBADF);
        EXPECT_ERROR(dup3(fd, SPARE + 1, O_APPEND), EINVAL);
        EXPECT_ERROR(dup3(SPARE, fd, O_APPEND), EINVAL);
    }
    EXPECT_ERROR(fchdir(AT_FDCWD), EBADF);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){HARD, HARD}) == 0);
    for (int fd = SOFT; fd < HARD; fd++)
        CHECK(fcntl(SPARE, F_DUPFD, fd) == fd);
    CHECK(open("fifo", O_RDONLY | O_NONBLOCK) >= 0);
    join_thread(thread);
}

void behaviour(void)
{
    mkfifo("fifo", 0600);
    if (this_round % 6 == 0)
        EXPECT_EQUAL(in_child(beside_a_sleeper), 0);
}
