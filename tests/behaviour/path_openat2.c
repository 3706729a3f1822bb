/* The program's own openat2, with its limits on how a name may resolve. */
#include "tests/behaviour/support/tree.h"

#include <linux/openat2.h>

static int open_how(const char *path, struct open_how how)
{
    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

static void rows(void)
{
    EXPECT(was_open_on(open_how("to_file", (struct open_how){0}), "file"));
    EXPECT(was_open_on(open_how("to_file", (struct open_how){.resolve = RESOLVE_BENEATH}), "file"));
    EXPECT(was_open_on(open_how("/../file", (struct open_how){.resolve = RESOLVE_IN_ROOT}), "file"));
    EXPECT_ERROR(open_how("absolute", (struct open_how){.resolve = RESOLVE_BENEATH}), EXDEV);
    EXPECT_ERROR(open_how("to_file", (struct open_how){.resolve = RESOLVE_NO_SYMLINKS}), ELOOP);
    EXPECT_ERROR(open_how("file", (struct open_how){.mode = 0600}), EINVAL);
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
