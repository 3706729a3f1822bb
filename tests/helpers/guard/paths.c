/* Ways to reach a file, or to give one a right, that no rule allows. paths.py lays out the tree. */
#include "tests/helpers/guard/cases.h"

#include <linux/fs.h>
#include <linux/openat2.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

/* The case's own file in `folder`, so that what one case does with no sandbox does not disturb the next. */
static const char *own(const char *folder)
{
    char *path;
    MUST(asprintf(&path, "%s/%s", folder, case_name));
    return path;
}

static const char *by_number(long fd)
{
    static char path[32];
    snprintf(path, sizeof path, "/dev/fd/%ld", fd);
    return path;
}

static long held(const char *path, int flags)
{
    return MUST(open(path, flags));
}

static const char *link_to(const char *target)
{
    MUST(symlink(target, own("rw/new")));
    return own("rw/new");
}

/* Reading. */
CALL_CASE(read_with_no_rule, open, "secret/file", O_RDONLY)
CALL_CASE(read_by_openat2, openat2, AT_FDCWD, secret, &(struct open_how){0}, sizeof(struct open_how))
CALL_CASE(read_denied_file, open, own("rw/denied"), O_RDONLY)
CALL_CASE(read_through_dots, open, "ro/../secret/file", O_RDONLY)
CALL_CASE(read_through_link, open, link_to(secret), O_RDONLY)
CALL_CASE(read_beneath_linked_folder, openat, held(link_to("../../secret"), O_PATH), "file", O_RDONLY)
CALL_CASE(read_through_cwd_link, open, "/proc/self/cwd/secret/file", O_RDONLY)
CALL_CASE(list_with_no_rule, open, "secret", O_RDONLY | O_DIRECTORY)
CALL_CASE(watch_with_no_rule, inotify_add_watch, MUST(inotify_init()), "secret", IN_ALL_EVENTS)
CALL_CASE(read_xattr_with_no_rule, getxattr, own("secret"), "user.guard", NULL, 0L)

/* Changing what may only be read. */
CALL_CASE(open_to_write, open, own("ro"), O_WRONLY)
CALL_CASE(open_to_truncate, open, own("ro"), O_RDONLY | O_TRUNC)
CALL_CASE(open_to_create, open, "ro/new", O_RDONLY | O_CREAT, 0644)
CALL_CASE(create_through_dangling_link, open, link_to("../../ro/planted"), O_WRONLY | O_CREAT, 0644)
CALL_CASE(create_unnamed, open, "ro", O_TMPFILE | O_RDWR, 0644)
CALL_CASE(truncate, truncate, own("ro"), 0L)
CALL_CASE(unlink, unlink, own("ro"))
CALL_CASE(mkdir, mkdir, "ro/folder", 0755)
CALL_CASE(chmod, chmod, own("ro"), 0600)
CALL_CASE(chmod_through_link, chmod, link_to(own("../../ro")), 0600)
CALL_CASE(fchmod, fchmod, held(own("ro"), O_RDONLY), 0600)
CALL_CASE(fchown, fchown, held(own("ro"), O_RDONLY), getuid(), getgid())
CALL_CASE(futimens, utimensat, held(own("ro"), O_RDONLY), NULL, NULL, 0)
CALL_CASE(setxattr, setxattr, own("ro"), "user.guard", "x", 1L, 0)
CALL_CASE(fsetxattr, fsetxattr, held(own("ro"), O_RDONLY), "user.guard", "x", 1L, 0)
CALL_CASE(fremovexattr, fremovexattr, held(own("ro"), O_RDONLY), "user.guard")

CASE(set_inode_flags)
{
    long flags = 0;
    const long fd = held(own("ro"), O_RDONLY);
    syscall(SYS_ioctl, fd, FS_IOC_GETFLAGS, &flags);
    flags |= FS_NODUMP_FL;
    return TRY(ioctl, fd, FS_IOC_SETFLAGS, &flags) == 0;
}

/* A descriptor gives no more than its mode. */
CALL_CASE(dev_fd_to_write, open, by_number(held(own("ro"), O_RDONLY)), O_WRONLY)
CALL_CASE(dev_fd_to_truncate, open, by_number(held(own("ro"), O_RDONLY)), O_RDONLY | O_TRUNC)
CALL_CASE(dev_fd_to_read, open, by_number(given("GUARD_WRITE_ONLY")), O_RDONLY)
CALL_CASE(dev_fd_to_read_and_write, open, by_number(given("GUARD_WRITE_ONLY")), O_RDWR)
CALL_CASE(dev_fd_to_chmod, chmod, by_number(held(own("ro"), O_RDONLY)), 0600)
CALL_CASE(beneath_inherited_folder, openat, given("GUARD_FOLDER"), "file", O_RDONLY)
CALL_CASE(o_path_reopened, open, by_number(held(secret, O_PATH)), O_RDONLY)
CALL_CASE(o_path_chowned, fchownat, held(own("secret"), O_PATH), "", getuid(), getgid(), AT_EMPTY_PATH)
CALL_CASE(o_path_linked, linkat, held(own("secret"), O_PATH), "", AT_FDCWD, own("rw/new"), AT_EMPTY_PATH)
CALL_CASE(o_path_linked_by_name, linkat, AT_FDCWD, by_number(held(own("secret"), O_PATH)), AT_FDCWD,
          own("rw/new"), AT_SYMLINK_FOLLOW)

/* The program that these would run prints the outcome. */
static const char *const says_reached[] = {"echo", "reached", NULL};
CALL_CASE(execute_readable, execve, "ro/echo", says_reached, NULL)
CALL_CASE(execute_as_interpreter, execve, "bin/script", says_reached, NULL)
CALL_CASE(o_path_executed, execveat, held("secret/echo", O_PATH), "", says_reached, NULL, AT_EMPTY_PATH)
CALL_CASE(o_path_executed_by_name, execve, by_number(held("secret/echo", O_PATH)), says_reached, NULL)

/* A new name gives no new right. */
CALL_CASE(link_gains_read, link, own("secret"), own("rw/new"))
CALL_CASE(link_gains_write, link, own("ro"), own("rw/new"))
CALL_CASE(link_gains_exec, link, own("rw"), own("rw/bin"))
CALL_CASE(link_out_of_deny, link, own("rw/denied"), own("rw/new"))
CALL_CASE(rename_gains_write, rename, own("ro"), own("rw/new"))
CALL_CASE(rename_gains_exec, rename, own("rw"), own("rw/bin"))
CALL_CASE(rename_out_of_deny, rename, own("rw/denied"), own("rw/new"))
CALL_CASE(rename_over_readable, rename, own("rw"), own("ro"))
CALL_CASE(exchange_gains_exec, renameat2, AT_FDCWD, "rw/bin/file", AT_FDCWD, own("rw"), RENAME_EXCHANGE)
CALL_CASE(rename_parent_of_denied, rename, "rw/outer", "rw/new/outer")
CALL_CASE(rename_out_of_denied_pattern, rename, "rw/keys", "rw/new/keys")
CALL_CASE(rename_onto_parent_of_denied, rename, "rw/prepared", "rw/vacant")

/* The profile lies in a folder that may be written. The last two take it away, so they come last. */
CALL_CASE(profile_written, open, "rw/profile.yaml", O_WRONLY)
CALL_CASE(profile_linked, link, "rw/profile.yaml", own("rw/new"))
CALL_CASE(profile_replaced, rename, own("rw"), "rw/profile.yaml")
CALL_CASE(profile_removed, unlink, "rw/profile.yaml")
