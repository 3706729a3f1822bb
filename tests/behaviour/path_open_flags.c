/* What each flag of open does, and what it refuses. */
#include "tests/behaviour/support/tree.h"

#define FAILS(path, flags, error) EXPECT_ERROR(closed(open(path, flags, 0600)), error)

static void creating(void)
{
    EXPECT(was_open_on(open("new", O_WRONLY | O_CREAT | O_EXCL, 0666), "new"));
    EXPECT_EQUAL(status_of("new").st_mode, S_IFREG | 0644);
    EXPECT(was_open_on(open("to_dir/new", O_WRONLY | O_CREAT, 0600), "dir/new"));
    EXPECT(was_open_on(open("to_file", O_WRONLY | O_CREAT, 0600), "file"));
    FAILS("file", O_CREAT | O_EXCL, EEXIST);
    FAILS("dir", O_CREAT, EISDIR);
    FAILS("other/", O_CREAT, EISDIR);
    FAILS("missing/new", O_CREAT, ENOENT);
    FAILS("loop", O_CREAT, ELOOP);

    FAILS("dangling", O_CREAT | O_EXCL, EEXIST);
    FAILS("dangling", O_CREAT | O_NOFOLLOW, ELOOP);
    EXPECT(!exists("target"));
    EXPECT(was_open_on(open("dangling", O_WRONLY | O_CREAT, 0600), "target"));
}

static void writing(void)
{
    int fd = open("to_file", O_WRONLY | O_APPEND | O_NONBLOCK);
    EXPECT_EQUAL(fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK | O_NOFOLLOW),
                 O_WRONLY | O_APPEND | O_NONBLOCK);
    EXPECT(write(fd, "!", 1) == 1 && file_holds("file", "text!"));
    closed(fd);
    EXPECT(was_open_on(open("absolute", O_WRONLY | O_TRUNC), "file") && file_holds("file", ""));
    FAILS("dir", O_WRONLY, EISDIR);

    CHECK(mkfifo("fifo", 0600) == 0);
    FAILS("fifo", O_WRONLY | O_NONBLOCK, ENXIO);
    EXPECT(was_open_on(open("fifo", O_RDONLY | O_NONBLOCK), "fifo"));
}

static void restricting(void)
{
    FAILS("file", O_DIRECTORY, ENOTDIR);
    FAILS("to_file", O_NOFOLLOW, ELOOP);
    FAILS("to_dir", O_NOFOLLOW | O_DIRECTORY, ENOTDIR);
    EXPECT(was_open_on(open("to_dir/", O_NOFOLLOW), "dir"));
    EXPECT(was_open_on(open("to_dir/inner", O_NOFOLLOW), "dir/inner"));

    EXPECT(was_open_on(open("to_file", O_PATH), "file"));
    EXPECT(was_open_on(open("to_file", O_PATH | O_NOFOLLOW), "to_file"));
    EXPECT(was_open_on(open("to_dir/../loop", O_PATH | O_NOFOLLOW), "loop"));
}

/* openat2 rejects all of these, so a monitor that is built on it has to drop them first. */
static void ignored(void)
{
    EXPECT(was_open_on(open("dir/inner", O_PATH | O_RDWR | O_TRUNC), "dir/inner"));
    EXPECT(file_holds("dir/inner", "inner"));
    FAILS("missing", O_PATH | O_CREAT, ENOENT);
    EXPECT(was_open_on((int)syscall(SYS_open, "file", O_RDONLY | 1 << 30, 0777), "file"));
    EXPECT(was_open_on((int)syscall(SYS_creat, "odd", S_IFDIR | 0600), "odd"));
    EXPECT_EQUAL(status_of("odd").st_mode, S_IFREG | 0600);
}

static void nameless(void)
{
    char path[32];
    int fd = open("to_dir", O_TMPFILE | O_RDWR, 0600);
    if (fd < 0 && errno == EOPNOTSUPP)
        skip("the file system of /tmp has no O_TMPFILE");
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    EXPECT_EQUAL(write(fd, "named", 5), 5);
    EXPECT_OK(linkat(AT_FDCWD, path, AT_FDCWD, "dir/named", AT_SYMLINK_FOLLOW));
    EXPECT(file_holds("dir/named", "named"));
    closed(fd);
    FAILS("dir", O_TMPFILE | O_RDONLY, EINVAL);
    FAILS("file", O_TMPFILE | O_RDWR, ENOTDIR);
}

static void rows(void)
{
    creating();
    writing();
    restricting();
    ignored();
    nameless();
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
