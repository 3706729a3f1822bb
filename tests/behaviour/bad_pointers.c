/* A pointer that the program could not follow gives EFAULT, though it is the monitor that follows it. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

enum { MASK_SIZE = 8 };

static void unreadable(void *bad, int socket_fd)
{
    EXPECT_ERROR(syscall(SYS_openat, AT_FDCWD, bad, O_RDONLY), EFAULT);
    EXPECT_ERROR(syscall(SYS_openat2, AT_FDCWD, ".", bad, 24), EFAULT);
    EXPECT_ERROR(syscall(SYS_mkdir, bad, 0700), EFAULT);
    EXPECT_ERROR(syscall(SYS_rename, ".", bad), EFAULT);
    EXPECT_ERROR(syscall(SYS_symlink, bad, "link"), EFAULT);
    EXPECT_ERROR(syscall(SYS_chdir, bad), EFAULT);
    EXPECT_ERROR(syscall(SYS_utimensat, AT_FDCWD, ".", bad, 0), EFAULT);
    EXPECT_ERROR(syscall(SYS_rt_sigaction, SIGUSR1, bad, NULL, MASK_SIZE), EFAULT);
    EXPECT_ERROR(syscall(SYS_rt_sigprocmask, SIG_BLOCK, bad, NULL, MASK_SIZE), EFAULT);
    EXPECT_ERROR(syscall(SYS_rt_sigsuspend, bad, MASK_SIZE), EFAULT);
    EXPECT_ERROR(syscall(SYS_rt_sigtimedwait, bad, NULL, NULL, MASK_SIZE), EFAULT);
    EXPECT_ERROR(syscall(SYS_ppoll, NULL, 0, NULL, bad, MASK_SIZE), EFAULT);
    EXPECT_ERROR(syscall(SYS_pselect6, 0, NULL, NULL, NULL, NULL, bad), EFAULT);
    EXPECT_ERROR(syscall(SYS_sigaltstack, bad, NULL), EFAULT);
    EXPECT_ERROR(syscall(SYS_connect, socket_fd, bad, 16), EFAULT);
    EXPECT_ERROR(syscall(SYS_bind, socket_fd, bad, 16), EFAULT);
    EXPECT_ERROR(syscall(SYS_sendmsg, socket_fd, bad, 0), EFAULT);
    EXPECT_ERROR(syscall(SYS_sendto, socket_fd, "x", 1, 0, bad, 16), EFAULT);
    EXPECT_ERROR(syscall(SYS_prctl, PR_SET_NAME, bad, 0, 0, 0), EFAULT);
    EXPECT_ERROR(syscall(SYS_write, socket_fd, bad, 1), EFAULT);
}

static void unwritable(void *bad, int socket_fd)
{
    EXPECT_ERROR(syscall(SYS_rt_sigaction, SIGUSR1, NULL, bad, MASK_SIZE), EFAULT);
    EXPECT_ERROR(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, bad, MASK_SIZE), EFAULT);
    EXPECT_ERROR(syscall(SYS_rt_sigpending, bad, MASK_SIZE), EFAULT);
    EXPECT_ERROR(syscall(SYS_sigaltstack, NULL, bad), EFAULT);
    EXPECT_ERROR(syscall(SYS_readlink, "/proc/self/exe", bad, 64), EFAULT);
    EXPECT_ERROR(syscall(SYS_readlink, "/proc/self/cwd", bad, 64), EFAULT);
    EXPECT_ERROR(syscall(SYS_stat, ".", bad), EFAULT);
    EXPECT_ERROR(syscall(SYS_ioctl, socket_fd, FIONREAD, bad), EFAULT);
    EXPECT_ERROR(syscall(SYS_prctl, PR_GET_NAME, bad, 0, 0, 0), EFAULT);
}

/* A string may end on the last byte of a mapping, but not run past it. */
static void at_the_edge(char *end)
{
    memcpy(end - 2, ".", 2);
    EXPECT_OK(chdir(end - 2));
    end[-1] = '.';
    EXPECT_ERROR(chdir(end - 2), EFAULT);
}

void behaviour(void)
{
    /* None of this may reach the program as a signal, nor depend on its mask. */
    on_signal(SIGSEGV, count_signal, 0);
    (this_round % 2 ? block : unblock)(SIGSEGV);

    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    char *pages = map_pages(2, PROT_READ | PROT_WRITE);
    CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    at_the_edge(pages + PAGE);

    /* Past the end of its file, a mapping raises SIGBUS instead of SIGSEGV. */
    int empty = open("empty", O_RDWR | O_CREAT, 0600);
    void *past_end = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, empty, 0);
    CHECK(past_end != MAP_FAILED);

    const struct {
        const char *name;
        void *address;
    } places[] = {
        {"unmapped", bad_address},
        {"no access", pages + PAGE},
        {"past the end of a file", past_end},
        {"non-canonical", (void *)0xdead000000000000},
        {"the kernel's", (void *)0xffff888000000000},
    };
    for (size_t i = 0; i < COUNT(places); i++) {
        this_case = places[i].name;
        unreadable(places[i].address, ends[0]);
        unwritable(places[i].address, ends[0]);
    }
    this_case = "read-only";
    CHECK(mprotect(pages, PAGE, PROT_READ) == 0);
    unwritable(pages, ends[0]);

    EXPECT(signals_counted == 0 && !is_pending(SIGSEGV));
    CHECK(munmap(pages, 2L * PAGE) == 0 && munmap(past_end, PAGE) == 0);
    CHECK(close(empty) == 0 && close(ends[0]) == 0 && close(ends[1]) == 0);
}
