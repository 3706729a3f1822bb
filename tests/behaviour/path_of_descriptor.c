/* /dev/fd/N and /proc/self/fd/N reach what the process holds, even a thing that has no name. */
#include "tests/behaviour/support/tree.h"

static const char *name_of(const char *folder, int fd, const char *below)
{
    static char path[64];
    snprintf(path, sizeof path, "%s/%d%s", folder, fd, below);
    return path;
}

static void through(const char *folder)
{
    this_case = folder;
    write_file("doomed", "doomed", 0600);
    char real[PATH_MAX], byte = 0;
    int file = open("doomed", O_RDONLY), dir = open("dir", O_RDONLY), ends[2];
    CHECK(realpath("doomed", real) && pipe(ends) == 0);

    EXPECT(link_reads(name_of(folder, file, ""), real));
    EXPECT(was_open_on(open(name_of(folder, file, ""), O_RDONLY), "doomed"));
    EXPECT_ERROR(open(name_of(folder, file, ""), O_RDONLY | O_NOFOLLOW), ELOOP);
    CHECK(unlink("doomed") == 0);
    EXPECT(file_holds(name_of(folder, file, ""), "doomed"));
    EXPECT(file_holds(name_of(folder, dir, "/inner"), "inner"));
    EXPECT_ERROR(open(name_of(folder, 200, ""), O_RDONLY), ENOENT);
    EXPECT_ERROR(closed(open(name_of(folder, lowest_free_descriptor(), ""), O_RDONLY)), ENOENT);

    int again = open(name_of(folder, ends[1], ""), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    EXPECT(write(again, "x", 1) == 1 && read(ends[0], &byte, 1) == 1 && byte == 'x');
    closed(again);
    CHECK(close(file) == 0 && close(dir) == 0 && close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void rows(void)
{
    through("/dev/fd");
    through("/proc/self/fd");
    through("/proc/thread-self/fd");
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
