/* Which threads and programs a seccomp filter covers, strict mode, and what the calls that set them answer.
 */
#include "tests/behaviour/support/filters.h"

#include <spawn.h>

#define DENY (SECCOMP_RET_ERRNO | EDOM)

static pthread_barrier_t barrier;
static int first_mode;

static bool is_denied(long number)
{
    return syscall(number, -1L, 0L) == -1 && errno == EDOM;
}

static void *expect_denied(void *unused)
{
    EXPECT(is_denied(SYS_fsync) && is_denied(SYS_mkdir));
    EXPECT_EQUAL(prctl(PR_GET_SECCOMP), SECCOMP_MODE_FILTER);
    return unused;
}

static void deny_both(uint32_t flags)
{
    EXPECT_EQUAL(filter_call(SYS_fsync, DENY, flags), 0);
    EXPECT_EQUAL(filter_call(SYS_mkdir, DENY, flags), 0);
}

static void run_again(const char *how)
{
    execute("/proc/self/exe", (const char *[]){this_program, "child", how, NULL},
            (const char *[]){"A=1", NULL});
    _exit(2);
}

void behaviour_child(int argc, char **argv)
{
    CHECK(argc == 3);
    expect_denied(NULL);
    EXPECT(strcmp(environ[0], "A=1") == 0 && environ[1] == NULL);
    if (strcmp(argv[2], "twice") == 0)
        run_again("once");
    finish();
}

static void inherited(void)
{
    pid_t child = 0;
    deny_both(0);
    join_thread(start_thread(expect_denied, NULL));
    CHECK(posix_spawn(&child, this_program, NULL, NULL,
                      (char *[]){this_program, (char[]){"child"}, (char[]){"once"}, NULL},
                      (char *[]){(char[]){"A=1"}, NULL}) == 0);
    CHECK(wait_status(child) == 0);
    run_again("twice");
}

static void *wait_then_expect(void *unused)
{
    pthread_barrier_wait(&barrier);
    return expect_denied(unused);
}

static void *diverge(void *tid)
{
    deny_both(0);
    *(pid_t *)tid = gettid();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void synchronised(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    const pthread_t thread = start_thread(wait_then_expect, NULL);
    deny_both(SECCOMP_FILTER_FLAG_TSYNC);
    pthread_barrier_wait(&barrier);
    join_thread(thread);
    finish();
}

static void not_synchronised(void)
{
    pid_t tid = 0;
    pthread_barrier_init(&barrier, NULL, 2);
    const pthread_t thread = start_thread(diverge, &tid);
    pthread_barrier_wait(&barrier);
    EXPECT_EQUAL(filter_call(SYS_fsync, DENY, SECCOMP_FILTER_FLAG_TSYNC), tid);
    EXPECT_ERROR(filter_call(SYS_fsync, DENY, SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH),
                 ESRCH);
    EXPECT(!is_denied(SYS_fsync) && !is_denied(SYS_mkdir));
    EXPECT_EQUAL(prctl(PR_GET_SECCOMP), first_mode);
    pthread_barrier_wait(&barrier);
    join_thread(thread);
    finish();
}

static void arguments(void)
{
    static struct sock_filter longest[BPF_MAXINSNS + 1];
    struct sock_filter no_return[] = {LOAD(nr)};
    struct sock_filter too_far[] = {IF_EQUAL(0, 1, 0), RETURN(SECCOMP_RET_ALLOW)};
    EXPECT_ERROR(install_filter(no_return, COUNT(no_return), 0), EINVAL);
    EXPECT_ERROR(install_filter(too_far, COUNT(too_far), 0), EINVAL);
    EXPECT_ERROR(install_filter(longest, 0, 0), EINVAL);
    EXPECT_ERROR(install_filter(longest, COUNT(longest), 0), EINVAL);
    EXPECT_ERROR(install_filter(bad_address, 1, 0), EFAULT);
    EXPECT_ERROR(filter_call(SYS_fsync, DENY, 1 << 20), EINVAL);
    EXPECT_ERROR(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, NULL), EFAULT);
    EXPECT_ERROR(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL), EINVAL);
    EXPECT_OK(syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &(uint32_t){SECCOMP_RET_LOG}));
    EXPECT_ERROR(syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &(uint32_t){1}), EOPNOTSUPP);
    EXPECT_EQUAL(prctl(PR_GET_SECCOMP), first_mode);

    const struct sock_filter end[] = {IF_EQUAL(SYS_fsync, 1, 0), IF_EQUAL(SYS_mkdir, 0, 1), RETURN(DENY),
                                      RETURN(SECCOMP_RET_ALLOW)};
    for (size_t i = 0; i < BPF_MAXINSNS; i++)
        longest[i] = (struct sock_filter)LOAD(nr);
    memcpy(longest + BPF_MAXINSNS - COUNT(end), end, sizeof end);
    CHECK(prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &(struct sock_fprog){BPF_MAXINSNS, longest}) == 0);
    CHECK(prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_STRICT) == -1 && errno == EINVAL);
    run_again("once");
}

static void *strict_then(void *number)
{
    if (prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_STRICT) != 0 || write(STDOUT_FILENO, "", 0) != 0)
        _exit(2);
    syscall((long)number, 5L);
    syscall(SYS_exit, 3L);
    return NULL;
}

static void strict_exit(void)
{
    strict_then((void *)SYS_exit);
}

static void strict_breach(void)
{
    strict_then((void *)(this_round % 2 == 0 ? (long)SYS_getpid : SYS_exit_group));
}

static void strict_thread(void)
{
    join_thread(start_thread(strict_then, (void *)SYS_exit_group));
    finish();
}

void behaviour(void)
{
    first_mode = prctl(PR_GET_SECCOMP);
    EXPECT(!is_denied(SYS_mkdir));
    EXPECT_EQUAL(in_child(inherited), 0);
    EXPECT_EQUAL(in_child(synchronised), 0);
    EXPECT_EQUAL(in_child(not_synchronised), 0);
    if (this_round % 12 == 0)
        EXPECT_EQUAL(in_child(arguments), 0);
    if (first_mode != SECCOMP_MODE_DISABLED) /* a container's filter rules strict mode out */
        return;
    EXPECT_EQUAL(in_child(strict_exit), 5 << 8);
    EXPECT_EQUAL(in_child(strict_breach), SIGKILL);
    EXPECT_EQUAL(in_child(strict_thread), 0);
}
