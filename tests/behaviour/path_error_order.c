/* A call that is wrong in two ways fails as the kernel's order of checks says, and a number that is closed
 * stays closed while a call looks up its first path. */
#include "tests/behaviour/support/tree.h"

#include <linux/openat2.h>
#include <sys/resource.h>

static void closed_numbers(void)
{
    char path[64];
    const int unused = lowest_free_descriptor();
    EXPECT_ERROR(renameat(AT_FDCWD, "dir/inner", unused, "moved"), EBADF);
    EXPECT_ERROR(linkat(AT_FDCWD, "dir/inner", unused, "linked", 0), EBADF);
    snprintf(path, sizeof path, "/proc/self/fd/%d/new", unused);
    EXPECT_ERROR(rename("dir/inner", path), ENOENT);
    EXPECT_ERROR(open(path, O_WRONLY | O_CREAT, 0600), ENOENT);
    *strrchr(path, '/') = '\0';
    EXPECT_ERROR(open(path, O_WRONLY | O_CREAT, 0600), ENOENT);
}

static void full_table(void)
{
    const rlim_t size = (rlim_t)lowest_free_descriptor();
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){size, size + 16}) == 0);
    EXPECT_ERROR(open("to_dir/missing/..", O_RDONLY), EMFILE);
    EXPECT_ERROR(openat(-1, "file", O_RDONLY), EMFILE);
}

static void rows(void)
{
    struct stat status;
    const int memory = memfd_create("no folder", 0);
    EXPECT_ERROR(mkdirat(memory, "new", 0755), ENOTDIR);
    EXPECT_ERROR(fstatat(memory, "new", &status, 0), ENOTDIR);
    EXPECT_ERROR(renameat(memory, "old", -1, "new"), ENOTDIR);
    closed(memory);
    EXPECT_ERROR(fstatat(AT_FDCWD, "file", &status, 1 << 26), EINVAL);
    const int folder = open("to_dir/", O_RDONLY | O_NOFOLLOW);
    EXPECT_EQUAL(fcntl(folder, F_GETFL) & (O_DIRECTORY | O_NOFOLLOW), O_NOFOLLOW);
    closed(folder);
    const int link = open("to_dir", O_PATH | O_NOFOLLOW);
    EXPECT_ERROR(openat(link, "../file", O_RDONLY), ENOTDIR);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", link);
    EXPECT_ERROR(open(path, O_RDONLY), ELOOP);
    closed(link);
    const struct open_how one_mount = {.resolve = RESOLVE_NO_XDEV};
    EXPECT_ERROR(syscall(SYS_openat2, AT_FDCWD, "absolute", &one_mount, sizeof one_mount), EXDEV);
    closed_numbers();
    EXPECT_EQUAL(in_child(full_table), 0);
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
