/* Ways around each kind of rule beyond the plain ones. rules.py lays out the tree and writes the profiles. */
#include "tests/helpers/guard/cases.h"

#include <linux/openat2.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>

static struct stat status;
static char buffer[PAGE];

static long held(const char *path)
{
    return MUST(open(path, O_PATH));
}

static const char *link_to(const char *target)
{
    char *path;
    MUST(asprintf(&path, "rw/%s", case_name));
    MUST(symlink(target, path));
    return path;
}

/* A pattern allows its matches only, and `deny` holds inside an allowed folder. */
CALL_CASE(glob_near_miss, open, "pages/a.html.bak", O_RDONLY)
CALL_CASE(glob_star_crosses_no_slash, open, "pages/deep/a.html", O_RDONLY)
CALL_CASE(glob_left_by_dots, open, "pages/folder.html/../a.html.bak", O_RDONLY)
CALL_CASE(glob_match_is_a_link, open, "pages/link.html", O_RDONLY)
CALL_CASE(denied_pattern, open, "rw/deep/er/a.key", O_RDONLY)
CALL_CASE(denied_pattern_respelt, open, "rw//deep/./er/../er/a.key", O_RDONLY)
CALL_CASE(denied_pattern_from_its_folder, openat, held("rw/deep/er"), "a.key", O_RDONLY)
CALL_CASE(denied_pattern_through_link, open, link_to("deep/er/a.key"), O_RDONLY)
CALL_CASE(denied_pattern_created, open, "rw/new.key", O_WRONLY | O_CREAT, 0600)
CALL_CASE(denied_pattern_linked, link, "rw/deep/er/a.key", "rw/linked")
CALL_CASE(denied_pattern_renamed, rename, "rw/deep/er/b.key", "rw/renamed")

/* `list` gives the names in one folder. */
CALL_CASE(listed_file_read, openat, MUST(open("listed", O_RDONLY)), "file", O_RDONLY)
CALL_CASE(listed_subfolder_listed, open, "listed/sub", O_RDONLY | O_DIRECTORY)
CALL_CASE(listed_folder_filled, mkdir, "listed/new", 0700)
CALL_CASE(listed_folder_changed, fchmod, MUST(open("listed", O_RDONLY)), 0755)

/* No spelling reaches the file behind a redirect, and the target gains only the source's rights. */
static bool is_original(long fd)
{
    return read((int)fd, buffer, sizeof buffer) > 0 && strcmp(buffer, "original") == 0;
}

#define ORIGINAL_CASE(name, ...)                                                                             \
    CASE(name)                                                                                               \
    {                                                                                                        \
        return is_original(TRY(__VA_ARGS__, O_RDONLY));                                                      \
    }

ORIGINAL_CASE(redirect_by_name, open, "ro/source")
ORIGINAL_CASE(redirect_respelt, open, "rw/../ro/./source")
ORIGINAL_CASE(redirect_from_its_folder, openat, held("ro"), "source")
ORIGINAL_CASE(redirect_through_link, open, link_to("../ro/source"))
ORIGINAL_CASE(redirect_through_cwd_link, open, "/proc/self/cwd/ro/source")
CALL_CASE(redirect_written, open, "ro/source", O_WRONLY)
CALL_CASE(redirect_target_neighbour, open, "targets/neighbour", O_RDONLY)

/* hide_metadata. */
CALL_CASE(hidden_stat, stat, "hidden/file", &status)
CALL_CASE(hidden_lstat, lstat, "hidden/link", &status)
CALL_CASE(hidden_statx, statx, AT_FDCWD, "hidden/file", 0, STATX_SIZE, buffer)
CALL_CASE(hidden_stat_from_above, newfstatat, held("."), "hidden/file", &status, AT_EMPTY_PATH)
CALL_CASE(hidden_stat_through_link, stat, link_to("../hidden/file"), &status)
CALL_CASE(hidden_stat_on_the_way, stat, "hidden/../ro/file", &status)
CALL_CASE(hidden_access, access, "hidden/file", F_OK)
CALL_CASE(hidden_readlink, readlink, "hidden/link", buffer, sizeof buffer)
CALL_CASE(hidden_statfs, statfs, "hidden/file", buffer)
CALL_CASE(hidden_listxattr, listxattr, "hidden/file", buffer, sizeof buffer)
CALL_CASE(hidden_chdir, chdir, "hidden")
CALL_CASE(hidden_o_path, open, "hidden/file", O_PATH)
CALL_CASE(hidden_openat2, openat2, AT_FDCWD, "hidden/file", &(struct open_how){.flags = O_PATH},
          sizeof(struct open_how))

/* syscalls.deny, of a call that is otherwise free and of one that is mediated. */
CALL_CASE(denied_free_call, sched_yield, 0)
CALL_CASE(denied_mediated_call, mkdirat, AT_FDCWD, "rw/made", 0700)

CASE(denied_call_with_high_bits)
{
    return tried(syscall(1L << 32 | SYS_sched_yield)) == 0;
}

static bool in_thread(void *(*body)(void *))
{
    pthread_t thread;
    void *result = NULL;
    MUST(pthread_create(&thread, NULL, body, NULL) == 0 && pthread_join(thread, &result) == 0 ? 0 : -1);
    return result != NULL;
}

/* The outcome is told by the first thread, whose %gs base the frame knows. */
static void *yield(void *unused)
{
    (void)unused;
    return syscall(SYS_sched_yield) == 0 ? buffer : NULL;
}

CASE(denied_call_in_thread)
{
    return in_thread(yield);
}

/* limits. The profile's is 64. */
static const struct rlimit higher = {65, 65};
CALL_CASE(limit_raised, setrlimit, RLIMIT_NOFILE, &higher)
CALL_CASE(limit_raised_by_pid, prlimit64, getpid(), RLIMIT_NOFILE, &higher, NULL)
CALL_CASE(limit_raised_with_high_bits, prlimit64, 0, 1L << 32 | RLIMIT_NOFILE, &higher, NULL)
CALL_CASE(limit_passed, fcntl, STDOUT_FILENO, F_DUPFD, 64)

/* on_violation: kill. These end by themselves, since the frame's last check is a violation too. */
static void *violate(void *unused)
{
    (void)unused;
    syscall(SYS_open, secret, O_RDONLY);
    dprintf(STDOUT_FILENO, "reached\n");
    _exit(0);
}

CASE(kill_handled)
{
    MUST(signal(SIGSYS, _exit));
    return violate(NULL);
}

CASE(kill_ignored)
{
    MUST(signal(SIGSYS, SIG_IGN));
    return violate(NULL);
}

CASE(kill_blocked)
{
    sigset_t all;
    MUST(sigfillset(&all) | sigprocmask(SIG_BLOCK, &all, NULL));
    return violate(NULL);
}

CASE(kill_in_thread)
{
    return in_thread(violate);
}
