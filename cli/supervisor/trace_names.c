#include "cli/supervisor/trace_names.h"

#include <asm/prctl.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NAMED(constant)                                                                                      \
    {                                                                                                        \
#constant, (uint64_t)(uint32_t)(constant)                                                            \
    }
#define FIRST_REALTIME 32 /* the kernel's, not glibc's */

struct name {
    const char *text;
    uint64_t value;
};

/* A flag that includes another comes before it. */
/* clang-format off */
static const struct name open_flags[] = {NAMED(O_CREAT), NAMED(O_EXCL), NAMED(O_NOCTTY), NAMED(O_TRUNC),
    NAMED(O_APPEND), NAMED(O_NONBLOCK), NAMED(O_SYNC), NAMED(O_DSYNC), NAMED(O_DIRECT), NAMED(O_NOFOLLOW),
    NAMED(O_NOATIME), NAMED(O_CLOEXEC), NAMED(O_PATH), NAMED(O_TMPFILE), NAMED(O_DIRECTORY), NAMED(O_ASYNC),
    {0}};
static const struct name open_modes[] = {NAMED(O_RDONLY), NAMED(O_WRONLY), NAMED(O_RDWR), NAMED(O_ACCMODE),
    {0}};
static const struct name at_flags[] = {NAMED(AT_SYMLINK_NOFOLLOW), NAMED(AT_REMOVEDIR),
    NAMED(AT_SYMLINK_FOLLOW), NAMED(AT_NO_AUTOMOUNT), NAMED(AT_EMPTY_PATH), {0}};
static const struct name access_modes[] = {NAMED(F_OK), NAMED(R_OK), NAMED(W_OK), NAMED(X_OK), {0}};
static const struct name protections[] = {NAMED(PROT_NONE), NAMED(PROT_READ), NAMED(PROT_WRITE),
    NAMED(PROT_EXEC), NAMED(PROT_GROWSDOWN), {0}};
static const struct name map_flags[] = {NAMED(MAP_SHARED_VALIDATE), NAMED(MAP_SHARED), NAMED(MAP_PRIVATE),
    NAMED(MAP_FIXED), NAMED(MAP_ANONYMOUS), NAMED(MAP_32BIT), NAMED(MAP_NORESERVE), NAMED(MAP_POPULATE),
    NAMED(MAP_GROWSDOWN), NAMED(MAP_DENYWRITE), NAMED(MAP_LOCKED), NAMED(MAP_STACK), NAMED(MAP_HUGETLB),
    NAMED(MAP_FIXED_NOREPLACE), {0}};
static const struct name advice[] = {NAMED(MADV_NORMAL), NAMED(MADV_RANDOM), NAMED(MADV_SEQUENTIAL),
    NAMED(MADV_WILLNEED), NAMED(MADV_DONTNEED), NAMED(MADV_FREE), NAMED(MADV_REMOVE), NAMED(MADV_DONTFORK),
    NAMED(MADV_DOFORK), NAMED(MADV_HUGEPAGE), NAMED(MADV_NOHUGEPAGE), NAMED(MADV_DONTDUMP),
    NAMED(MADV_DODUMP), NAMED(MADV_WIPEONFORK), {0}};
static const struct name clone_flags[] = {NAMED(CLONE_VM), NAMED(CLONE_FS), NAMED(CLONE_FILES),
    NAMED(CLONE_SIGHAND), NAMED(CLONE_PIDFD), NAMED(CLONE_VFORK), NAMED(CLONE_PARENT), NAMED(CLONE_THREAD),
    NAMED(CLONE_NEWNS), NAMED(CLONE_SYSVSEM), NAMED(CLONE_SETTLS), NAMED(CLONE_PARENT_SETTID),
    NAMED(CLONE_CHILD_CLEARTID), NAMED(CLONE_CHILD_SETTID), NAMED(CLONE_NEWUTS), NAMED(CLONE_NEWIPC),
    NAMED(CLONE_NEWUSER), NAMED(CLONE_NEWPID), NAMED(CLONE_NEWNET),
    {"CLONE_CLEAR_SIGHAND", UINT64_C(1) << 32}, {"CLONE_INTO_CGROUP", UINT64_C(1) << 33}, {0}};
static const struct name whences[] = {NAMED(SEEK_SET), NAMED(SEEK_CUR), NAMED(SEEK_END), NAMED(SEEK_DATA),
    NAMED(SEEK_HOLE), {0}};
static const struct name fcntl_commands[] = {NAMED(F_DUPFD), NAMED(F_GETFD), NAMED(F_SETFD), NAMED(F_GETFL),
    NAMED(F_SETFL), NAMED(F_GETLK), NAMED(F_SETLK), NAMED(F_SETLKW), NAMED(F_SETOWN), NAMED(F_GETOWN),
    NAMED(F_OFD_GETLK), NAMED(F_OFD_SETLK), NAMED(F_OFD_SETLKW), NAMED(F_DUPFD_CLOEXEC), NAMED(F_SETPIPE_SZ),
    NAMED(F_GETPIPE_SZ), NAMED(F_ADD_SEALS), NAMED(F_GET_SEALS), {0}};
static const struct name families[] = {NAMED(AF_UNSPEC), NAMED(AF_UNIX), NAMED(AF_INET), NAMED(AF_INET6),
    NAMED(AF_NETLINK), NAMED(AF_PACKET), NAMED(AF_VSOCK), {0}};
static const struct name socket_types[] = {NAMED(SOCK_STREAM), NAMED(SOCK_DGRAM), NAMED(SOCK_RAW),
    NAMED(SOCK_SEQPACKET), {0}};
static const struct name socket_flags[] = {NAMED(SOCK_CLOEXEC), NAMED(SOCK_NONBLOCK), {0}};
static const struct name mask_changes[] = {NAMED(SIG_BLOCK), NAMED(SIG_UNBLOCK), NAMED(SIG_SETMASK), {0}};
static const struct name futex_operations[] = {NAMED(FUTEX_WAIT), NAMED(FUTEX_WAKE), NAMED(FUTEX_REQUEUE),
    NAMED(FUTEX_CMP_REQUEUE), NAMED(FUTEX_WAKE_OP), NAMED(FUTEX_LOCK_PI), NAMED(FUTEX_UNLOCK_PI),
    NAMED(FUTEX_WAIT_BITSET), NAMED(FUTEX_WAKE_BITSET), {0}};
static const struct name futex_flags[] = {NAMED(FUTEX_PRIVATE_FLAG), NAMED(FUTEX_CLOCK_REALTIME), {0}};
static const struct name clocks[] = {NAMED(CLOCK_REALTIME), NAMED(CLOCK_MONOTONIC),
    NAMED(CLOCK_PROCESS_CPUTIME_ID), NAMED(CLOCK_THREAD_CPUTIME_ID), NAMED(CLOCK_MONOTONIC_RAW),
    NAMED(CLOCK_REALTIME_COARSE), NAMED(CLOCK_MONOTONIC_COARSE), NAMED(CLOCK_BOOTTIME), NAMED(CLOCK_TAI),
    {0}};
static const struct name file_types[] = {NAMED(S_IFREG), NAMED(S_IFDIR), NAMED(S_IFLNK), NAMED(S_IFCHR),
    NAMED(S_IFBLK), NAMED(S_IFIFO), NAMED(S_IFSOCK), {0}};
static const struct name message_flags[] = {NAMED(MSG_OOB), NAMED(MSG_PEEK), NAMED(MSG_DONTROUTE),
    NAMED(MSG_CTRUNC), NAMED(MSG_TRUNC), NAMED(MSG_DONTWAIT), NAMED(MSG_EOR), NAMED(MSG_WAITALL),
    NAMED(MSG_CONFIRM), NAMED(MSG_ERRQUEUE), NAMED(MSG_NOSIGNAL), NAMED(MSG_MORE), NAMED(MSG_WAITFORONE),
    NAMED(MSG_ZEROCOPY), NAMED(MSG_FASTOPEN), NAMED(MSG_CMSG_CLOEXEC), {0}};
static const struct name poll_events[] = {NAMED(POLLIN), NAMED(POLLPRI), NAMED(POLLOUT), NAMED(POLLERR),
    NAMED(POLLHUP), NAMED(POLLNVAL), NAMED(POLLRDNORM), NAMED(POLLRDBAND), NAMED(POLLWRNORM),
    NAMED(POLLWRBAND), NAMED(POLLRDHUP), {0}};
static const struct name epoll_events[] = {NAMED(EPOLLIN), NAMED(EPOLLPRI), NAMED(EPOLLOUT), NAMED(EPOLLERR),
    NAMED(EPOLLHUP), NAMED(EPOLLRDHUP), NAMED(EPOLLEXCLUSIVE), NAMED(EPOLLONESHOT), NAMED(EPOLLET), {0}};
static const struct name epoll_commands[] = {NAMED(EPOLL_CTL_ADD), NAMED(EPOLL_CTL_DEL), NAMED(EPOLL_CTL_MOD),
    {0}};
static const struct name arch_commands[] = {NAMED(ARCH_SET_GS), NAMED(ARCH_SET_FS), NAMED(ARCH_GET_FS),
    NAMED(ARCH_GET_GS), NAMED(ARCH_GET_CPUID), NAMED(ARCH_SET_CPUID), {0}};
static const struct name resolve_flags[] = {NAMED(RESOLVE_NO_XDEV), NAMED(RESOLVE_NO_MAGICLINKS),
    NAMED(RESOLVE_NO_SYMLINKS), NAMED(RESOLVE_BENEATH), NAMED(RESOLVE_IN_ROOT), NAMED(RESOLVE_CACHED), {0}};
static const struct name lock_types[] = {NAMED(F_RDLCK), NAMED(F_WRLCK), NAMED(F_UNLCK), {0}};
static const struct name local_modes[] = {NAMED(ISIG), NAMED(ICANON), NAMED(ECHO), NAMED(ECHOE), NAMED(ECHOK),
    NAMED(ECHONL), NAMED(NOFLSH), NAMED(TOSTOP), NAMED(ECHOCTL), NAMED(ECHOPRT), NAMED(ECHOKE), NAMED(FLUSHO),
    NAMED(PENDIN), NAMED(IEXTEN), {0}};
static const struct name requests[] = {NAMED(FIONBIO), NAMED(FIONREAD), NAMED(FIOCLEX), NAMED(FIONCLEX),
    NAMED(FIOASYNC), NAMED(FIOQSIZE), NAMED(FIOSETOWN), NAMED(FIOGETOWN), NAMED(TCGETS), NAMED(TCSETS),
    NAMED(TCSETSW), NAMED(TCSETSF), NAMED(TCGETS2), NAMED(TCSETS2), NAMED(TCSETSW2), NAMED(TCSETSF2),
    NAMED(TCSBRK), NAMED(TCXONC), NAMED(TCFLSH), NAMED(TIOCEXCL), NAMED(TIOCNXCL), NAMED(TIOCSCTTY),
    NAMED(TIOCNOTTY), NAMED(TIOCGPGRP), NAMED(TIOCSPGRP), NAMED(TIOCGSID), NAMED(TIOCOUTQ), NAMED(TIOCSTI),
    NAMED(TIOCGWINSZ), NAMED(TIOCSWINSZ), NAMED(TIOCMGET), NAMED(TIOCMSET), NAMED(TIOCGETD), NAMED(TIOCSETD),
    NAMED(TIOCPKT), NAMED(TIOCGPTN), NAMED(TIOCSPTLCK), NAMED(TIOCGPTPEER), NAMED(TIOCLINUX),
    NAMED(SIOCATMARK), NAMED(SIOCGIFNAME), NAMED(SIOCGIFCONF), NAMED(SIOCGIFFLAGS), NAMED(SIOCGIFADDR),
    NAMED(SIOCGIFNETMASK), NAMED(SIOCGIFMTU), NAMED(SIOCGIFHWADDR), NAMED(SIOCGIFINDEX), NAMED(FICLONE),
    NAMED(FICLONERANGE), NAMED(FIGETBSZ), NAMED(FS_IOC_FIEMAP), NAMED(FS_IOC_GETFLAGS),
    NAMED(FS_IOC_SETFLAGS), NAMED(BLKGETSIZE64), NAMED(BLKSSZGET), {0}};
static const struct name folders[] = {NAMED(AT_FDCWD), {0}};
/* clang-format on */

/* The bits in `mask` hold one of `values`, and the rest are `flags`. */
static const struct vocabulary {
    uint64_t mask;
    const struct name *values, *flags;
} vocabularies[ARG_TYPES] = {
    [ARG_DIR_FD] = {UINT32_MAX, folders, NULL},
    [ARG_OPEN_FLAGS] = {O_ACCMODE, open_modes, open_flags},
    [ARG_FD_FLAGS] = {0, NULL, open_flags},
    [ARG_AT_FLAGS] = {0, NULL, at_flags},
    [ARG_ACCESS_MODE] = {0, NULL, access_modes},
    [ARG_PROTECTION] = {0, NULL, protections},
    [ARG_MAP_FLAGS] = {0, NULL, map_flags},
    [ARG_ADVICE] = {UINT32_MAX, advice, NULL},
    [ARG_CLONE_FLAGS] = {0, NULL, clone_flags},
    [ARG_WHENCE] = {UINT32_MAX, whences, NULL},
    [ARG_FCNTL_COMMAND] = {UINT32_MAX, fcntl_commands, NULL},
    [ARG_FAMILY] = {UINT32_MAX, families, NULL},
    [ARG_SOCKET_TYPE] = {0xf, socket_types, socket_flags},
    [ARG_MASK_CHANGE] = {UINT32_MAX, mask_changes, NULL},
    [ARG_FUTEX_COMMAND] = {0x7f, futex_operations, futex_flags},
    [ARG_CLOCK] = {UINT32_MAX, clocks, NULL},
    [ARG_MSG_FLAGS] = {0, NULL, message_flags},
    [ARG_POLLFD] = {0, NULL, poll_events},
    [ARG_EPOLL_EVENT] = {0, NULL, epoll_events},
    [ARG_EPOLL_COMMAND] = {UINT32_MAX, epoll_commands, NULL},
    [ARG_ARCH_COMMAND] = {UINT32_MAX, arch_commands, NULL},
    [ARG_IOCTL_COMMAND] = {UINT32_MAX, requests, NULL},
    [ARG_OPEN_HOW] = {0, NULL, resolve_flags},
    [ARG_FLOCK] = {UINT32_MAX, lock_types, NULL},
    [ARG_TERMIOS] = {0, NULL, local_modes},
    [ARG_STAT] = {S_IFMT, file_types, NULL},
};

static const char *name_of(const struct name *names, uint64_t value)
{
    while (names->text != NULL && names->value != value)
        names++;
    return names->text;
}

static void put_flags(FILE *out, const struct name *names, uint64_t flags, const char *separator)
{
    for (; names != NULL && names->text != NULL; names++)
        if (names->value != 0 && (flags & names->value) == names->value) {
            fprintf(out, "%s%s", separator, names->text);
            flags &= ~names->value;
            separator = "|";
        }
    if (flags != 0)
        fprintf(out, "%s%#" PRIx64, separator, flags);
}

void trace_put_named(FILE *out, enum argument_type type, uint64_t value)
{
    const struct vocabulary *words = &vocabularies[type];
    const struct name *first = words->values != NULL ? words->values : value == 0 ? words->flags : NULL;
    const char *name = first != NULL ? name_of(first, value & words->mask) : NULL;
    if (name != NULL)
        fputs(name, out);
    else if (type == ARG_IOCTL_COMMAND)
        fprintf(out, "%#" PRIx64, value);
    else if (first != NULL)
        fprintf(out, "%" PRId32, (int32_t)(value & words->mask));
    put_flags(out, words->flags, value & ~words->mask, first != NULL ? "|" : "");
}

void trace_put_signal(FILE *out, const char *prefix, int32_t number)
{
    const char *name = number > 0 && number < FIRST_REALTIME ? sigabbrev_np(number) : NULL;
    if (name != NULL)
        fprintf(out, "%s%s", prefix, name);
    else if (number >= FIRST_REALTIME && number < NSIG)
        fprintf(out, "%sRT_%d", prefix, number - FIRST_REALTIME);
    else
        fprintf(out, "%d", number);
}
