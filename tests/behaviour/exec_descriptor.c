/* A program can be run by descriptor or through /proc, and inherits just the descriptors it should. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/sendfile.h>

enum { KEPT = 20, DROPPED = 21 };

static const char *const arguments[] = {"test", "child", NULL}, *const nothing[] = {NULL};

void behaviour_child(int argc, char **argv)
{
    (void)argc, (void)argv;
    for (int fd = STDERR_FILENO + 1; fd < 2 * KEPT; fd++)
        EXPECT_EQUAL(fcntl(fd, F_GETFD) >= 0, fd == KEPT);
}

static long exec_at(int fd, const char *path)
{
    return syscall(SYS_execveat, fd, path, arguments, nothing, *path ? 0 : AT_EMPTY_PATH);
}

static int copy_in_memory(void)
{
    int copy = memfd_create("copy", MFD_CLOEXEC);
    CHECK(sendfile(copy, open(this_program, O_RDONLY | O_CLOEXEC), NULL, INT_MAX) > 0);
    return copy;
}

static void exec_one_way(void)
{
    CHECK(close_range(STDERR_FILENO + 1, UINT_MAX, 0) == 0);
    CHECK(dup2(STDERR_FILENO, KEPT) == KEPT && dup3(STDERR_FILENO, DROPPED, O_CLOEXEC) == DROPPED);
    switch (this_round % 5) {
    case 0:
        EXPECT_OK(exec_at(open(this_program, O_RDONLY | O_CLOEXEC), ""));
        break;
    case 1:
        EXPECT_OK(exec_at(open(this_program, O_PATH | O_CLOEXEC), ""));
        break;
    case 2:
        EXPECT_OK(exec_at(open(".", O_PATH | O_CLOEXEC), "self"));
        break;
    case 3:
        EXPECT_OK(exec_at(copy_in_memory(), ""));
        break;
    default:
        EXPECT_OK(execute("/proc/self/exe", arguments, nothing));
    }
}

void behaviour(void)
{
    if (this_round == 0) {
        CHECK(symlink(this_program, "self") == 0);
        write_file("script", "#!./self child\n", 0755);
    }
    /* The interpreter could not open a script whose descriptor closes on the way. */
    int script = open("script", O_RDONLY | O_CLOEXEC);
    EXPECT_ERROR(exec_at(script, ""), ENOENT);
    CHECK(close(script) == 0);

    EXPECT_EQUAL(in_child(exec_one_way), 0);
}
