/* Calls that make, move and remove names. */
#include "tests/behaviour/support/tree.h"

static void making(void)
{
    EXPECT_OK(mkdir("to_dir/made//", 0777));
    EXPECT_EQUAL(status_of("dir/made").st_mode, S_IFDIR | 0755);
    EXPECT_ERROR(mkdir("dangling", 0700), EEXIST);
    EXPECT_ERROR(mkdir("dangling/", 0700), EEXIST);
    EXPECT_ERROR(mkdir(".", 0700), EEXIST);
    EXPECT_ERROR(mkdir("dir/..", 0700), EEXIST);
    EXPECT_ERROR(mkdir("/", 0700), EEXIST);
    EXPECT_ERROR(mkdir("", 0700), ENOENT);
    EXPECT_ERROR(mkdir("missing/made", 0700), ENOENT);
    EXPECT_ERROR(mkdir("file/made", 0700), ENOTDIR);

    EXPECT_OK(mknod("to_dir/fifo", S_IFIFO | 0600, 0));
    EXPECT_EQUAL(status_of("dir/fifo").st_mode, S_IFIFO | 0600);
    EXPECT_OK(syscall(SYS_mknod, "regular", 0600, 0));
    EXPECT_EQUAL(status_of("regular").st_mode, S_IFREG | 0600);
    EXPECT_ERROR(mkfifo("file", 0600), EEXIST);
    EXPECT_ERROR(mkfifo("new/", 0600), ENOENT);

    EXPECT_OK(symlink("../any//text/", "to_dir/link"));
    EXPECT(link_reads("dir/link", "../any//text/"));
    EXPECT_ERROR(symlink("file", "dangling"), EEXIST);
    EXPECT_ERROR(symlink("", "new"), ENOENT);
    EXPECT_ERROR(symlink("file", "new/"), ENOENT);
}

static void linking(void)
{
    EXPECT_OK(link("file", "to_dir/second"));
    EXPECT_EQUAL(status_of("dir/second").st_ino, status_of("file").st_ino);
    EXPECT_OK(link("to_file", "same_link"));
    EXPECT(link_reads("same_link", "file"));
    EXPECT_OK(linkat(AT_FDCWD, "to_file", AT_FDCWD, "third", AT_SYMLINK_FOLLOW));
    EXPECT_EQUAL(status_of("third").st_nlink, 3);
    EXPECT_ERROR(link("dir", "new"), EPERM);
    EXPECT_ERROR(link("file", "dangling"), EEXIST);
    EXPECT_ERROR(link("missing", "new"), ENOENT);
    EXPECT_ERROR(link("file/", "new"), ENOTDIR);
    EXPECT_ERROR(linkat(AT_FDCWD, "file", AT_FDCWD, "new", 1), EINVAL);
}

static void renaming(void)
{
    EXPECT_OK(rename("file", "file"));
    EXPECT_ERROR(rename("missing", "new"), ENOENT);
    EXPECT_ERROR(rename("file", "empty"), EISDIR);
    EXPECT_ERROR(rename("empty", "file"), ENOTDIR);
    EXPECT_ERROR(rename("file/", "new"), ENOTDIR);
    EXPECT_ERROR(rename("file", "new/"), ENOTDIR);
    EXPECT_ERROR(rename("to_dir/", "new"), ENOTDIR);
    EXPECT_ERROR(rename("empty", "dir"), ENOTEMPTY);
    EXPECT_ERROR(rename("dir", "dir/sub/below"), EINVAL);
    EXPECT_ERROR(rename("dir/.", "new"), EBUSY);
    EXPECT_ERROR(rename("file", "/dev/shm/lzbox-test-never-made"), EXDEV);
    EXPECT_ERROR(renameat2(AT_FDCWD, "file", AT_FDCWD, "loop", RENAME_NOREPLACE), EEXIST);

    EXPECT_OK(renameat2(AT_FDCWD, "file", AT_FDCWD, "to_dir/inner", RENAME_EXCHANGE));
    EXPECT(file_holds("file", "inner") && file_holds("dir/inner", "text"));
    EXPECT_OK(rename("to_file", "loop"));
    EXPECT(link_reads("loop", "file") && !exists("to_file"));
    EXPECT_OK(rename("empty/", "to_dir/moved/"));
    EXPECT(exists("dir/moved"));
}

static void removing(void)
{
    EXPECT_ERROR(unlink("dir"), EISDIR);
    EXPECT_ERROR(unlink("."), EISDIR);
    EXPECT_ERROR(unlink("file/"), ENOTDIR);
    EXPECT_ERROR(unlink("to_dir/"), ENOTDIR);
    EXPECT_ERROR(unlink("missing"), ENOENT);
    EXPECT_ERROR(rmdir("dir"), ENOTEMPTY);
    EXPECT_ERROR(rmdir("file"), ENOTDIR);
    EXPECT_ERROR(rmdir("to_sub"), ENOTDIR);
    EXPECT_ERROR(rmdir("to_sub/"), ENOTDIR);
    EXPECT_ERROR(rmdir("dir/sub/."), EINVAL);
    EXPECT_ERROR(rmdir("dir/sub/.."), ENOTEMPTY);
    EXPECT_ERROR(unlinkat(AT_FDCWD, "file", 1), EINVAL);

    EXPECT_OK(unlink("absolute"));
    EXPECT(!exists("absolute") && exists("file"));
    EXPECT_OK(rmdir("to_dir/sub/"));
    EXPECT(!exists("dir/sub"));
}

static void rows(void)
{
    making();
    linking();
    renaming();
    removing();
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
