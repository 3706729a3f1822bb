/* Calls that read or change what a file is, rather than what it is called. */
#include "tests/behaviour/support/tree.h"

#include <sys/statfs.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

static void reading(void)
{
    struct stat status;
    struct statx extended;
    char text[8];
    EXPECT(stat("to_file", &status) == 0 && status.st_size == 4);
    EXPECT(lstat("to_dir/", &status) == 0 && S_ISDIR(status.st_mode));
    EXPECT(statx(AT_FDCWD, "absolute", 0, STATX_SIZE, &extended) == 0 && extended.stx_size == 4);
    EXPECT_ERROR(stat("dangling", &status), ENOENT);
    EXPECT_OK(statfs("to_dir", &(struct statfs){0}));
    EXPECT_OK(access("to_file", R_OK | W_OK));
    EXPECT_ERROR(access("file", X_OK), EACCES);

    EXPECT(readlink("to_dir/../to_sub", text, 3) == 3 && memcmp(text, "dir", 3) == 0);
    EXPECT_ERROR(readlink("file", text, sizeof text), EINVAL);
    EXPECT_ERROR(readlink("to_dir/", text, sizeof text), EINVAL);
    EXPECT_ERROR(readlink("missing", text, sizeof text), ENOENT);
    EXPECT_ERROR(syscall(SYS_readlink, "to_file", text, 0), EINVAL);
}

static void modes_and_owners(void)
{
    EXPECT(chmod("to_file", 0600) == 0 && status_of("file").st_mode == (S_IFREG | 0600));
    EXPECT(chmod("to_dir/", 0700) == 0 && status_of("dir").st_mode == (S_IFDIR | 0700));
    EXPECT_ERROR(chmod("dangling", 0600), ENOENT);
    EXPECT_ERROR(chmod("file/", 0600), ENOTDIR);
    EXPECT_ERROR(fchmodat(AT_FDCWD, "to_file", 0600, AT_SYMLINK_NOFOLLOW), EOPNOTSUPP);

    /* Only root can give a file away. */
    uid_t owner = geteuid() ? geteuid() : 1;
    EXPECT(chown("to_file", owner, -1) == 0 && status_of("file").st_uid == owner);
    EXPECT_EQUAL(status_of("to_file").st_uid, geteuid());
    EXPECT(lchown("dangling", owner, -1) == 0 && status_of("dangling").st_uid == owner);
    EXPECT_ERROR(chown("dangling", owner, -1), ENOENT);
}

static void times_and_sizes(void)
{
    EXPECT_OK(syscall(SYS_utime, "to_file", &(struct utimbuf){1, 2}));
    EXPECT_EQUAL(status_of("file").st_mtime, 2);
    EXPECT_OK(syscall(SYS_utimes, "absolute", (struct timeval[]){{3, 0}, {4, 5}}));
    EXPECT_EQUAL(status_of("file").st_mtim.tv_nsec, 5000);
    EXPECT_OK(
        utimensat(AT_FDCWD, "to_file", (struct timespec[]){{0, UTIME_OMIT}, {6, 0}}, AT_SYMLINK_NOFOLLOW));
    EXPECT(status_of("to_file").st_mtime == 6 && status_of("file").st_mtime == 4);
    EXPECT(utimensat(AT_FDCWD, "file", NULL, 0) == 0 && status_of("file").st_mtime > 6);
    EXPECT_ERROR(utimensat(AT_FDCWD, "file", (struct timespec[]){{0, -5}, {0, 0}}, 0), EINVAL);

    EXPECT(truncate("to_file", 2) == 0 && file_holds("file", "te"));
    EXPECT_ERROR(truncate("dir", 0), EISDIR);
    EXPECT_ERROR(truncate("file", -1), EINVAL);
    EXPECT_ERROR(truncate("dangling", 0), ENOENT);
}

static void by_descriptor(void)
{
    int fd = open("file", O_RDONLY), path = open("file", O_PATH);
    EXPECT(fchmod(fd, 0640) == 0 && status_of("file").st_mode == (S_IFREG | 0640));
    EXPECT(futimens(fd, (struct timespec[]){{7, 0}, {8, 0}}) == 0 && status_of("file").st_mtime == 8);
    EXPECT_OK(fchown(fd, geteuid(), -1));
    EXPECT_OK(fchownat(path, "", -1, -1, AT_EMPTY_PATH));
    EXPECT_ERROR(fchmod(path, 0600), EBADF);
    EXPECT_ERROR(ftruncate(fd, 0), EINVAL);
    closed(fd);
    closed(path);
}

static void attributes(void)
{
    char value[32];
    int result = setxattr("to_file", "user.a", "one", 4, XATTR_CREATE);
    if (result < 0 && errno == EOPNOTSUPP)
        skip("the file system of /tmp has no user attributes");
    EXPECT_OK(result);
    EXPECT(getxattr("absolute", "user.a", value, sizeof value) == 4 && strcmp(value, "one") == 0);
    EXPECT(listxattr("file", NULL, 0) >= (ssize_t)sizeof "user.a");
    EXPECT_ERROR(setxattr("file", "user.a", "two", 4, XATTR_CREATE), EEXIST);
    EXPECT_ERROR(lsetxattr("to_file", "user.a", "two", 4, 0), EPERM);
    EXPECT_ERROR(lgetxattr("to_file", "user.a", value, sizeof value), ENODATA);
    EXPECT_ERROR(getxattr("file", "user.a", value, 1), ERANGE);
    EXPECT_OK(removexattr("to_file", "user.a"));
    EXPECT_ERROR(lremovexattr("file", "user.a"), ENODATA);
}

static void rows(void)
{
    reading();
    modes_and_owners();
    times_and_sizes();
    by_descriptor();
    attributes();
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
