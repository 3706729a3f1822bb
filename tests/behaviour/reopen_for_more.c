/* /proc/self/fd/N opens the descriptor's file, also for more access than the descriptor has. */
#include "tests/behaviour/support/tree.h"

static int reopen(int fd, int flags)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return open(path, flags, 0600);
}

static void rows(void)
{
    char byte = 0;
    CHECK(chmod("dir/inner", 0666) == 0);
    const int handle = open("dir/inner", O_PATH), reader = open("dir/inner", O_RDONLY);
    const int writer = open("dir/inner", O_WRONLY), folder = open("dir/sub", O_PATH);
    EXPECT(write(reopen(reader, O_WRONLY), "x", 1) == 1);
    EXPECT(read(reopen(writer, O_RDONLY), &byte, 1) == 1 && byte == 'x');
    EXPECT(reopen(handle, O_RDWR | O_CREAT) >= 0 && reopen(folder, O_RDONLY) >= 0);
    EXPECT_ERROR(reopen(handle, O_RDONLY | O_DIRECTORY), ENOTDIR);
    EXPECT_ERROR(reopen(folder, O_RDWR), EISDIR);
    EXPECT_ERROR(reopen(200, O_WRONLY | O_CREAT | O_EXCL), ENOENT);
    close(handle), close(reader), close(writer), close(folder);
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
