/* A process outlives its first thread, though /proc/self then has no descriptors, folder or program. */
#include "tests/behaviour/support/behaviour.h"

static pthread_t first_thread;

void behaviour_child(int argc, char **argv)
{
    (void)argc, (void)argv;
    EXPECT_EQUAL(gettid(), getpid());
}

static void *carry_on(void *unused)
{
    join_thread(first_thread);
    write_file("file", "text", 0600);
    EXPECT(file_holds("link", "text"));
    EXPECT_OK(chmod("link", 0644));
    EXPECT(link_reads("/proc/thread-self/exe", this_program));
    if (this_round % 2)
        EXPECT_OK(execl(this_program, "test", "child", NULL));
    finish();
    return unused;
}

static void hand_over(void)
{
    first_thread = pthread_self();
    start_thread(carry_on, NULL);
    pthread_exit(NULL);
}

void behaviour(void)
{
    CHECK(symlink("file", "link") == 0);
    EXPECT_EQUAL(in_child(hand_over), 0);
    CHECK(unlink("link") == 0 && unlink("file") == 0);
}
