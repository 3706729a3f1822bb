/* execve needs no free descriptor. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/resource.h>

enum { LIMIT = 64 };

void behaviour_child(int argc, char **argv)
{
    (void)argc, (void)argv;
    EXPECT(lowest_free_descriptor() < LIMIT);
}

static void fill_and_exec(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT}) == 0);
    while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0)
        continue;
    EXPECT_OK(execl(this_program, "test", "child", NULL));
}

void behaviour(void)
{
    EXPECT_ERROR(execl("missing", "makes the site hot", NULL), ENOENT);
    if (this_round % 8 == 0)
        EXPECT_EQUAL(in_child(fill_and_exec), 0);
}
