/* While one thread sleeps in open, another can change the working folder and close the folder's descriptor.
 */
#include "tests/behaviour/support/behaviour.h"

static atomic_int sleeper;

static void *open_fifo(void *folder)
{
    sleeper = gettid();
    const int fd = openat((int)(intptr_t)folder, "fifo", O_RDONLY);
    EXPECT(fd >= 0 && close(fd) == 0);
    return NULL;
}

static void while_it_sleeps(int folder)
{
    sleeper = 0;
    pthread_t thread = start_thread(open_fifo, (void *)(intptr_t)folder);
    while (sleeper == 0)
        sched_yield();
    wait_until_asleep(sleeper);
    EXPECT_OK(folder == AT_FDCWD ? chdir(".") : close(folder));
    const int writer = open("fifo", O_WRONLY);
    join_thread(thread);
    EXPECT_OK(close(writer));
}

void behaviour(void)
{
    CHECK(this_round > 0 || mkfifo("fifo", 0600) == 0);
    while_it_sleeps(AT_FDCWD);
    while_it_sleeps(open(".", O_PATH));
}
