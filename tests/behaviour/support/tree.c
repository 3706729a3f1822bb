#include "tests/behaviour/support/tree.h"

static void *stay_alive(void *unused)
{
    pause();
    return unused;
}

static void plant(void)
{
    char absolute[PATH_MAX];
    CHECK(mkdir("dir", 0755) == 0 && mkdir("dir/sub", 0755) == 0 && mkdir("empty", 0755) == 0);
    write_file("file", "text", 0644);
    write_file("dir/inner", "inner", 0644);
    CHECK(symlink("file", "to_file") == 0 && symlink("dir", "to_dir") == 0);
    CHECK(symlink("dir/sub", "to_sub") == 0);
    CHECK(realpath("file", absolute) && symlink(absolute, "absolute") == 0);
    CHECK(symlink("target", "dangling") == 0 && symlink("loop", "loop") == 0);
}

void in_fresh_tree(void (*rows)(void))
{
    if (this_round == ROUNDS / 2)
        start_thread(stay_alive, NULL);

    int outside = open(".", O_PATH);
    CHECK(mkdir("tree", 0755) == 0 && chdir("tree") == 0);
    plant();
    int first_free = lowest_free_descriptor();
    rows();
    EXPECT_EQUAL(lowest_free_descriptor(), first_free);
    CHECK(fchdir(outside) == 0 && close(outside) == 0);
    remove_tree("tree");
}

int closed(int fd)
{
    CHECK(fd < 0 || close(fd) == 0);
    return fd;
}

bool was_open_on(int fd, const char *path)
{
    struct stat opened, named = status_of(path);
    bool same =
        fd >= 0 && fstat(fd, &opened) == 0 && opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
    closed(fd);
    return same;
}

struct stat status_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status : (struct stat){0};
}

bool exists(const char *path)
{
    return status_of(path).st_mode != 0;
}
