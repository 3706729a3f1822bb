/* A relative name starts at a folder itself, whatever has since become of that folder's name. */
#include "tests/behaviour/support/tree.h"

static void at_a_descriptor(void)
{
    int dir = open("dir", O_PATH), file = open("file", O_RDONLY);
    char target[8];
    EXPECT(was_open_on(openat(dir, "inner", O_RDONLY), "dir/inner"));
    EXPECT(was_open_on(openat(dir, "../to_file", O_RDONLY), "file"));
    EXPECT(was_open_on(openat(dir, ".", O_RDONLY), "dir"));
    EXPECT(was_open_on(openat(-1, "/dev/null", O_RDONLY), "/dev/null"));
    EXPECT_ERROR(openat(-1, "file", O_RDONLY), EBADF);
    EXPECT_ERROR(openat(200, "file", O_RDONLY), EBADF);
    EXPECT_ERROR(openat(file, "file", O_RDONLY), ENOTDIR);
    EXPECT_ERROR(openat(dir, "", O_RDONLY), ENOENT);
    EXPECT_ERROR(mkdirat(file, "new", 0700), ENOTDIR);

    CHECK(rename("dir", "moved") == 0);
    EXPECT(mkdirat(dir, "made", 0700) == 0 && exists("moved/made"));
    EXPECT(symlinkat("inner", dir, "link") == 0 && readlinkat(dir, "link", target, sizeof target) == 5);
    EXPECT(linkat(dir, "inner", AT_FDCWD, "second", 0) == 0 && file_holds("second", "inner"));
    EXPECT(renameat(AT_FDCWD, "second", dir, "third") == 0 && exists("moved/third"));
    EXPECT(fchmodat(dir, "link", 0600, 0) == 0 && status_of("moved/inner").st_mode == (S_IFREG | 0600));
    EXPECT(unlinkat(dir, "made", AT_REMOVEDIR) == 0 && !exists("moved/made"));
    CHECK(rename("moved", "dir") == 0 && close(dir) == 0 && close(file) == 0);
}

static void in_the_working_folder(void)
{
    int top = open(".", O_RDONLY);
    EXPECT_ERROR(chdir("file"), ENOTDIR);
    EXPECT_ERROR(chdir("dangling"), ENOENT);
    EXPECT(chdir("to_sub") == 0 && file_holds("../inner", "inner"));
    EXPECT(chdir("..") == 0 && file_holds("inner", "inner"));
    EXPECT(renameat(top, "dir", top, "empty/dir") == 0 && file_holds("inner", "inner"));
    EXPECT(file_holds("../../file", "text"));
    CHECK(fchdir(top) == 0 && close(top) == 0);
}

static void in_a_deleted_folder(void)
{
    char name[PATH_MAX];
    /* /proc shows the deleted folder under the very name of this other one. */
    CHECK(mkdir("gone (deleted)", 0700) == 0 && mkdir("gone", 0700) == 0);
    write_file("gone (deleted)/decoy", "", 0600);
    int top = open(".", O_RDONLY);
    CHECK(chdir("gone") == 0 && rmdir("../gone") == 0);

    EXPECT(!getcwd(name, sizeof name) && errno == ENOENT);
    EXPECT_ERROR(closed(open("decoy", O_RDONLY)), ENOENT);
    EXPECT_ERROR(closed(open("new", O_WRONLY | O_CREAT, 0600)), ENOENT);
    EXPECT_ERROR(mkdir("new", 0700), ENOENT);
    EXPECT_OK(closed(open("/dev/null", O_RDONLY)));
    EXPECT(file_holds("../file", "text"));
    CHECK(fchdir(top) == 0 && close(top) == 0);
}

static void rows(void)
{
    at_a_descriptor();
    in_the_working_folder();
    in_a_deleted_folder();
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
