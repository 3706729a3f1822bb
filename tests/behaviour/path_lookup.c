/* How names resolve: links, dots, slashes and limits. */
#include "tests/behaviour/support/tree.h"

#define OPENS(path, object) EXPECT(was_open_on(open(path, O_RDONLY), object))
#define FAILS(path, error) EXPECT_ERROR(closed(open(path, O_RDONLY)), error)

static void spellings(void)
{
    OPENS("file", "file");
    OPENS("./dir/.//inner", "dir/inner");
    OPENS("dir/sub/../../file", "file");
    OPENS("../tree/file", "file");
    OPENS("dir/", "dir");
    OPENS("dir/.", "dir");
    OPENS("dir/..", ".");
    OPENS("/", "/");
    OPENS("//../../dev//null", "/dev/null");
    FAILS("", ENOENT);
    FAILS("missing", ENOENT);
    FAILS("missing/../file", ENOENT);
    FAILS("file/", ENOTDIR);
    FAILS("file/.", ENOTDIR);
    FAILS("file/../file", ENOTDIR);
}

static void links(void)
{
    OPENS("to_file", "file");
    OPENS("absolute", "file");
    OPENS("to_dir/", "dir");
    OPENS("to_dir/inner", "dir/inner");
    OPENS("to_sub/../inner", "dir/inner");
    OPENS("/proc/self/cwd/to_file", "file");
    OPENS("/proc/self/root/dev/null", "/dev/null");
    FAILS("to_sub/../file", ENOENT);
    FAILS("to_file/", ENOTDIR);
    FAILS("dangling", ENOENT);
    FAILS("loop", ELOOP);
    FAILS("loop/below", ELOOP);

    /* A link that is replaced leads to its new target at once. */
    CHECK(unlink("to_file") == 0 && symlink("dir/inner", "to_file") == 0);
    OPENS("to_file", "dir/inner");
}

static void limits(void)
{
    char path[PATH_MAX + 1] = "";
    memset(path, 'x', NAME_MAX);
    FAILS(path, ENOENT);
    path[NAME_MAX] = 'x';
    FAILS(path, ENAMETOOLONG);

    memset(path, '/', PATH_MAX);
    path[0] = '.';
    FAILS(path, ENAMETOOLONG);
    memcpy(path + PATH_MAX - sizeof "file", "file", sizeof "file");
    OPENS(path, "file");

    write_file("odd \n*\xff (deleted)", "odd", 0600);
    EXPECT(file_holds("odd \n*\xff (deleted)", "odd"));
}

static void rows(void)
{
    spellings();
    links();
    limits();
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
