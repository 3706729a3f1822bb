/* A call that needs no descriptor works with a full table, and the limit stays what the program has set. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/resource.h>

enum { LIMIT = 32, TRIES = 100 };

static atomic_bool stop;

static bool limit_is(rlim_t soft, rlim_t hard)
{
    struct rlimit limit, raw;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && syscall(SYS_getrlimit, RLIMIT_NOFILE, &raw) == 0 &&
           limit.rlim_cur == soft && limit.rlim_max == hard && memcmp(&limit, &raw, sizeof raw) == 0;
}

static void fill(rlim_t soft, rlim_t hard)
{
    int last = -1;
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){soft, hard}) == 0);
    for (int fd = dup(STDERR_FILENO); fd >= 0; fd = dup(STDERR_FILENO))
        last = fd;
    CHECK(last == (int)soft - 1);
}

static void at_the_hard_limit(void)
{
    fill(LIMIT, LIMIT);
    EXPECT_OK(chmod("folder/file", 0644));
    EXPECT_OK(truncate("folder/file", 1));
    EXPECT_OK(mkdir("folder/inner", 0700));
    EXPECT_OK(symlink("file", "folder/link"));
    EXPECT_OK(link("folder/file", "folder/inner/second"));
    EXPECT_OK(rename("folder/inner/second", "folder/link"));
    EXPECT(unlink("folder/link") == 0 && rmdir("folder/inner") == 0);
    EXPECT_ERROR(open("folder/file", O_RDONLY), EMFILE);
    EXPECT_ERROR(dup2(STDERR_FILENO, LIMIT), EBADF);
    EXPECT(limit_is(LIMIT, LIMIT) && close(LIMIT - 1) == 0);
    execl(this_program, this_program, "child", NULL);
    CHECK(false);
}

void behaviour_child(int argc, char **argv)
{
    CHECK(argc == 2 && argv != NULL && limit_is(LIMIT, LIMIT));
}

static void *change_by_name(void *unused)
{
    while (!stop)
        CHECK(chmod("folder/file", 0644) == 0);
    return unused;
}

static void check_inherited_limit(void)
{
    EXPECT(limit_is(LIMIT, 2 * LIMIT));
}

static void among_threads(void)
{
    fill(LIMIT, 2 * LIMIT);
    const pthread_t first = start_thread(change_by_name, NULL), second = start_thread(change_by_name, NULL);
    for (int i = 0; i < TRIES; i++) {
        const rlim_t soft = LIMIT - i % 2;
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){soft, 2 * LIMIT}) == 0);
        CHECK(open("folder/file", O_RDONLY) < 0 && errno == EMFILE && limit_is(soft, 2 * LIMIT));
        if (i % 50 == 0)
            EXPECT_EQUAL(in_child(check_inherited_limit), 0);
    }
    stop = true;
    join_thread(first);
    join_thread(second);
}

void behaviour(void)
{
    mkdir("folder", 0700);
    write_file("folder/file", "text", 0600);
    EXPECT_EQUAL(in_child(at_the_hard_limit), 0);
    if (this_round % 6 == 0)
        EXPECT_EQUAL(in_child(among_threads), 0);
}
