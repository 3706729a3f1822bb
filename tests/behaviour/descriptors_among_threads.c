/* Calls that change a file by its name use no descriptor, so other threads see no number taken or lost. */
#include "tests/behaviour/support/behaviour.h"

enum { TRIES = 400, OPENERS = 8 };

static atomic_bool stop;
static atomic_int calls;

static void *change_by_name(void *unused)
{
    for (; !stop; calls++)
        CHECK(chmod("changed", 0600) == 0 && mkdir("folder", 0700) == 0 && rmdir("folder") == 0);
    return unused;
}

static void *open_relative(void *unused)
{
    for (; !stop; calls++)
        CHECK(close(open("changed", O_RDONLY)) == 0);
    return unused;
}

static void among(void *(*others)(void *), size_t count, void (*body)(void))
{
    pthread_t threads[OPENERS];
    stop = false;
    calls = 0;
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(others, NULL);
    while (calls == 0)
        sched_yield();
    for (int i = 0; i < TRIES; i++)
        body();
    stop = true;
    for (size_t i = 0; i < count; i++)
        join_thread(threads[i]);
}

static int other, lowest;

static void replace_free_number(void)
{
    struct stat status;
    CHECK(dup2(other, lowest) == lowest && write(lowest, "", 0) == 0 && close(lowest) == 0);
    CHECK(fstat(other, &status) == 0 && (status.st_mode & 0777) == 0400);
}

static void use_free_number(void)
{
    CHECK(close(lowest) < 0 && errno == EBADF && fchmod(lowest, 0600) < 0 && errno == EBADF);
    CHECK(close_range(lowest, UINT_MAX, 0) == 0);
}

static void open_lowest(void)
{
    CHECK(open("other", O_RDONLY) == lowest && (fcntl(lowest, F_GETFL) & O_NONBLOCK) == 0);
    CHECK(fcntl(lowest, F_GETFD) == 0 && close(lowest) == 0);
}

static void change_folder(void)
{
    CHECK(chdir(".") == 0);
}

void behaviour(void)
{
    if (this_round % 6 != 0) /* each round repeats its calls, and so has them rewritten */
        return;
    write_file("changed", "", 0600);
    unlink("other");
    other = open("other", O_WRONLY | O_CREAT, 0400);
    lowest = lowest_free_descriptor();
    among(change_by_name, 1, replace_free_number);
    among(change_by_name, 1, use_free_number);
    among(change_by_name, 1, open_lowest);
    if (this_round % 12 == 0)
        among(open_relative, OPENERS, change_folder);
    CHECK(close(other) == 0);
}
