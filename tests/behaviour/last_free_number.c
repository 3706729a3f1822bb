/* While one number is free, no open gives EMFILE, whatever other threads do by name. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/resource.h>

enum { TRIES = 400, THREADS = 4, LEVELS = 20 };

static atomic_bool done;

static int leave_one_number(void)
{
    const int last = lowest_free_descriptor();
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)last + 1, (rlim_t)last + 32}) == 0);
    return last;
}

/* The threads nap, because one that wakes up interrupts the others anywhere, also on a single processor. */
static void *keep_changing_mode(void *unused)
{
    for (; !done; usleep(1))
        CHECK(chmod("changed", 0600) == 0);
    return unused;
}

static void among_threads(void)
{
    pthread_t threads[THREADS];
    const int last = leave_one_number();
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(keep_changing_mode, NULL);
    for (int i = 0; i < TRIES; i++) {
        usleep(1);
        CHECK(open(".", O_RDWR | O_CREAT, 0600) < 0 && errno == EISDIR);
        CHECK(open("missing", O_RDONLY) < 0 && errno == ENOENT);
        CHECK(open("changed", O_RDONLY) == last && close(last) == 0);
    }
    done = true;
    for (size_t i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

/* The monitor holds a folder on the way, since the two links together are longer than PATH_MAX. */
static void after_a_long_walk(void)
{
    char half[PATH_MAX] = "", name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%0250d", 0);
    const int top = open(".", O_PATH);
    for (int level = 0; level < LEVELS; level++) {
        CHECK(mkdir(name, 0700) == 0 && chdir(name) == 0);
        if (level < LEVELS / 2)
            snprintf(half + strlen(half), sizeof half - strlen(half), "%s/", name);
        if (level == LEVELS / 2 - 1)
            CHECK(symlink(half, "half") == 0);
    }
    CHECK(fchdir(top) == 0 && symlink(half, "half") == 0);
    leave_one_number();
    EXPECT_ERROR(open("half/half/missing/file", O_RDONLY), ENOENT);
    EXPECT_ERROR(open("half/half/new/", O_WRONLY | O_CREAT, 0600), EISDIR);
    for (int level = LEVELS; level > 0; level--) { /* remove_tree cannot go this deep */
        CHECK((level < LEVELS || chdir("half/half") == 0) && chdir("..") == 0 && rmdir(name) == 0);
        unlink("half");
    }
}

void behaviour(void)
{
    write_file("changed", "", 0600);
    if (this_round % 6 != 0)
        return;
    EXPECT_EQUAL(in_child(among_threads), 0);
    EXPECT_EQUAL(in_child(after_a_long_walk), 0);
}
