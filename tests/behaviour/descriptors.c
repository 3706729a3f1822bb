/* The monitor holds no descriptor: every number is the program's, and a new one is the lowest free. */
#include "tests/behaviour/support/tree.h"

#include <sys/ioctl.h>
#include <sys/resource.h>

static void lowest_first(void)
{
    int lowest = lowest_free_descriptor();
    EXPECT_EQUAL(closed(open("file", O_RDONLY)), lowest);
    EXPECT_EQUAL(closed(open("to_dir/../to_file", O_RDONLY)), lowest);
    EXPECT_EQUAL(closed(open("dangling", O_WRONLY | O_CREAT, 0600)), lowest);
    EXPECT_EQUAL(closed(open("/proc/self/status", O_RDONLY)), lowest);

    int input = dup(STDIN_FILENO);
    CHECK(close(STDIN_FILENO) == 0);
    EXPECT_EQUAL(open("absolute", O_RDONLY), STDIN_FILENO);
    EXPECT_EQUAL(fcntl(STDIN_FILENO, F_GETFD), 0);
    CHECK(dup2(input, STDIN_FILENO) == STDIN_FILENO && close(input) == 0);
}

static void duplicates(void)
{
    int fd = open("to_file", O_RDONLY | O_CLOEXEC), waiting = 0;
    EXPECT_EQUAL(fcntl(fd, F_GETFD), FD_CLOEXEC);
    EXPECT_EQUAL(dup2(fd, fd), fd);
    EXPECT_EQUAL(dup2(fd, 100), 100);
    EXPECT_EQUAL(fcntl(fd, F_DUPFD, 100), 101);
    EXPECT_EQUAL(dup3(fd, 102, O_CLOEXEC), 102);
    EXPECT(fcntl(100, F_GETFD) == 0 && fcntl(102, F_GETFD) == FD_CLOEXEC);
    EXPECT(ioctl(100, FIONREAD, &waiting) == 0 && waiting == 4);
    EXPECT_OK(ioctl(100, FIONBIO, &(int){1}));
    EXPECT(fcntl(fd, F_GETFL) & O_NONBLOCK);

    EXPECT_OK(close_range(100, 101, CLOSE_RANGE_CLOEXEC));
    EXPECT_EQUAL(fcntl(101, F_GETFD), FD_CLOEXEC);
    EXPECT_OK(close_range(100, UINT_MAX, 0));
    EXPECT_ERROR(close(102), EBADF);
    EXPECT(was_open_on(fd, "file"));
}

static void up_to_the_limit(void)
{
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_NOFILE, &before) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){lowest_free_descriptor() + 1, before.rlim_max}) == 0);
    int last = open("file", O_RDONLY);
    EXPECT_OK(last);
    EXPECT_ERROR(open("file", O_RDONLY), EMFILE);
    closed(last);
    CHECK(setrlimit(RLIMIT_NOFILE, &before) == 0);
}

static void rows(void)
{
    lowest_first();
    duplicates();
    up_to_the_limit();
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
