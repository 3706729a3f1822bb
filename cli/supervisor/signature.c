#include "cli/supervisor/signature.h"

#include "cli/profile/calls.h"
#include "runtime/string.h"

#include <sys/stat.h>
#include <sys/un.h>

/* clang-format off */
static const struct {
    const char *name, *letters;
} rows[] = {
    {"read", "dBu"}, {"write", "dbu"}, {"open", "sOc"}, {"close", "d"}, {"stat", "sS"}, {"fstat", "dS"},
    {"lstat", "sS"}, {"poll", "pud"}, {"lseek", "dlW"}, {"mmap", "*puPMdx"}, {"mprotect", "puP"},
    {"munmap", "pu"}, {"brk", "*p"}, {"rt_sigaction", "gppu"}, {"rt_sigprocmask", "hmNu"},
    {"rt_sigreturn", ""}, {"ioctl", "dxx"}, {"pread64", "dBul"}, {"pwrite64", "dbul"}, {"readv", "dpd"},
    {"writev", "dpd"}, {"access", "sR"}, {"pipe", "I"}, {"select", "dpppp"}, {"sched_yield", ""},
    {"mremap", "*puuxp"}, {"msync", "pux"}, {"mincore", "pup"}, {"madvise", "puV"}, {"shmget", "dux"},
    {"shmat", "*dpx"}, {"shmctl", "ddp"}, {"dup", "d"}, {"dup2", "dd"}, {"pause", ""}, {"nanosleep", "tp"},
    {"getitimer", "dp"}, {"alarm", "d"}, {"setitimer", "dpp"}, {"getpid", ""}, {"sendfile", "ddpu"},
    {"socket", "fkd"}, {"connect", "dad"}, {"accept", "dpp"}, {"sendto", "dbuxad"}, {"recvfrom", "dBuxpp"},
    {"sendmsg", "dpx"}, {"recvmsg", "dpx"}, {"shutdown", "dd"}, {"bind", "dad"}, {"listen", "dd"},
    {"getsockname", "dpp"}, {"getpeername", "dpp"}, {"socketpair", "fkdI"}, {"setsockopt", "dddpd"},
    {"getsockopt", "dddpp"}, {"clone", "Cpppx"}, {"fork", ""}, {"vfork", ""}, {"execve", "svp"},
    {"exit", "d"}, {"wait4", "dwxp"}, {"kill", "dg"}, {"uname", "p"}, {"semget", "ddx"}, {"semop", "dpu"},
    {"semctl", "dddx"}, {"shmdt", "p"}, {"msgget", "dx"}, {"msgsnd", "dpux"}, {"msgrcv", "dpulx"},
    {"msgctl", "ddp"}, {"fcntl", "dFx"}, {"flock", "dd"}, {"fsync", "d"}, {"fdatasync", "d"},
    {"truncate", "sl"}, {"ftruncate", "dl"}, {"getdents", "dpu"}, {"getcwd", "Lu"}, {"chdir", "s"},
    {"fchdir", "d"}, {"rename", "ss"}, {"mkdir", "so"}, {"rmdir", "s"}, {"creat", "so"}, {"link", "ss"},
    {"unlink", "s"}, {"symlink", "ss"}, {"readlink", "sLu"}, {"chmod", "so"}, {"fchmod", "do"},
    {"chown", "sdd"}, {"fchown", "ddd"}, {"lchown", "sdd"}, {"umask", "o"}, {"gettimeofday", "pp"},
    {"getrlimit", "dp"}, {"getrusage", "dp"}, {"sysinfo", "p"}, {"times", "p"}, {"ptrace", "ddpp"},
    {"getuid", ""}, {"getgid", ""}, {"setuid", "d"}, {"setgid", "d"}, {"geteuid", ""}, {"getegid", ""},
    {"setpgid", "dd"}, {"getppid", ""}, {"getpgrp", ""}, {"setsid", ""}, {"setreuid", "dd"},
    {"setregid", "dd"}, {"getgroups", "dp"}, {"setgroups", "dp"}, {"setresuid", "ddd"}, {"getresuid", "ppp"},
    {"setresgid", "ddd"}, {"getresgid", "ppp"}, {"getpgid", "d"}, {"setfsuid", "d"}, {"setfsgid", "d"},
    {"getsid", "d"}, {"capget", "pp"}, {"capset", "pp"}, {"rt_sigpending", "Nu"}, {"rt_sigtimedwait", "mptu"},
    {"rt_sigqueueinfo", "dgp"}, {"rt_sigsuspend", "mu"}, {"sigaltstack", "pp"}, {"utime", "sp"},
    {"mknod", "sox"}, {"personality", "x"}, {"statfs", "sp"}, {"fstatfs", "dp"}, {"getpriority", "dd"},
    {"setpriority", "ddd"}, {"sched_setparam", "dp"}, {"sched_getparam", "dp"}, {"sched_setscheduler", "ddp"},
    {"sched_getscheduler", "d"}, {"sched_get_priority_max", "d"}, {"sched_get_priority_min", "d"},
    {"mlock", "pu"}, {"munlock", "pu"}, {"mlockall", "x"}, {"munlockall", ""}, {"pivot_root", "ss"},
    {"prctl", "dxxxx"}, {"arch_prctl", "xp"}, {"setrlimit", "dp"}, {"chroot", "s"}, {"sync", ""},
    {"mount", "sssxp"}, {"umount2", "sx"}, {"sethostname", "bu"}, {"gettid", ""}, {"readahead", "dlu"},
    {"setxattr", "ssbux"}, {"lsetxattr", "ssbux"}, {"fsetxattr", "dsbux"}, {"getxattr", "ssBu"},
    {"lgetxattr", "ssBu"}, {"fgetxattr", "dsBu"}, {"listxattr", "sBu"}, {"llistxattr", "sBu"},
    {"flistxattr", "dBu"}, {"removexattr", "ss"}, {"lremovexattr", "ss"}, {"fremovexattr", "ds"},
    {"tkill", "dg"}, {"time", "p"}, {"futex", "pXdppx"}, {"sched_setaffinity", "dup"},
    {"sched_getaffinity", "dup"}, {"epoll_create", "d"}, {"getdents64", "dpu"}, {"set_tid_address", "p"},
    {"restart_syscall", ""}, {"fadvise64", "dlld"}, {"timer_create", "Kpp"}, {"timer_settime", "dxpp"},
    {"timer_gettime", "dp"}, {"timer_delete", "d"}, {"clock_settime", "Kt"}, {"clock_gettime", "KZ"},
    {"clock_getres", "KZ"}, {"clock_nanosleep", "Kxtp"}, {"exit_group", "d"}, {"epoll_wait", "dpdd"},
    {"epoll_ctl", "dddp"}, {"tgkill", "ddg"}, {"utimes", "sp"}, {"waitid", "ddpxp"}, {"inotify_init", ""},
    {"inotify_add_watch", "dsx"}, {"inotify_rm_watch", "dd"}, {"openat", "DsOc"}, {"mkdirat", "Dso"},
    {"mknodat", "Dsox"}, {"fchownat", "DsddT"}, {"futimesat", "Dsp"}, {"newfstatat", "DsST"},
    {"unlinkat", "DsT"}, {"renameat", "DsDs"}, {"linkat", "DsDsT"}, {"symlinkat", "sDs"},
    {"readlinkat", "DsLu"}, {"fchmodat", "Dso"}, {"faccessat", "DsR"}, {"pselect6", "dppptp"},
    {"ppoll", "putmu"}, {"unshare", "C"}, {"set_robust_list", "pu"}, {"get_robust_list", "dpp"},
    {"splice", "dpdpux"}, {"tee", "ddux"}, {"utimensat", "DspT"}, {"epoll_pwait", "dpddmu"},
    {"signalfd", "dmu"}, {"timerfd_create", "Ke"}, {"eventfd", "d"}, {"fallocate", "dxll"},
    {"timerfd_settime", "dxpp"}, {"timerfd_gettime", "dp"}, {"accept4", "dppe"}, {"signalfd4", "dmue"},
    {"eventfd2", "de"}, {"epoll_create1", "e"}, {"dup3", "dde"}, {"pipe2", "Ie"}, {"inotify_init1", "e"},
    {"preadv", "dpdl"}, {"pwritev", "dpdl"}, {"rt_tgsigqueueinfo", "ddgp"}, {"recvmmsg", "dpdxt"},
    {"prlimit64", "ddpp"}, {"syncfs", "d"}, {"sendmmsg", "dpdx"}, {"getcpu", "ppp"}, {"renameat2", "DsDsx"},
    {"seccomp", "dxp"}, {"getrandom", "Bux"}, {"memfd_create", "sx"}, {"execveat", "DsvpT"},
    {"membarrier", "dxd"}, {"copy_file_range", "dpdpux"}, {"pkey_mprotect", "puPd"}, {"pkey_alloc", "xx"},
    {"pkey_free", "d"}, {"statx", "DsTxp"}, {"rseq", "pxdx"}, {"pidfd_send_signal", "dgpx"},
    {"io_uring_setup", "dp"}, {"pidfd_open", "dx"}, {"clone3", "pu"}, {"close_range", "ddx"},
    {"openat2", "Dspu"}, {"faccessat2", "DsRT"}, {"epoll_pwait2", "dpdtmu"}, {"fchmodat2", "DsoT"},
};
/* clang-format on */

static const char *look_up(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rows) && name != NULL; i++)
        if (strcmp(rows[i].name, name) == 0)
            return rows[i].letters;
    return "xxxxxx";
}

const char *signature_of(uint32_t number)
{
    static const char *known[HOOKED_CALLS];
    if (number >= HOOKED_CALLS)
        return look_up(NULL);
    if (known[number] == NULL)
        known[number] = look_up(call_name(number));
    return known[number];
}

void signature_captures(uint32_t number, struct capture captures[6])
{
    static const struct capture by_letter[128] = {
        ['s'] = {CAPTURE_STRING, 0},
        ['v'] = {CAPTURE_STRINGS, 0},
        ['b'] = {CAPTURE_COUNTED, BUFFER_SHOWN},
        ['a'] = {CAPTURE_COUNTED, sizeof(struct sockaddr_un)},
        ['m'] = {CAPTURE_FIXED, sizeof(uint64_t)},
        ['t'] = {CAPTURE_FIXED, sizeof(struct timespec)},
        ['B'] = {CAPTURE_FILLED, BUFFER_SHOWN},
        ['L'] = {CAPTURE_FILLED, UINT8_MAX},
        ['N'] = {CAPTURE_FIXED_LATE, sizeof(uint64_t)},
        ['Z'] = {CAPTURE_FIXED_LATE, sizeof(struct timespec)},
        ['I'] = {CAPTURE_FIXED_LATE, sizeof(int32_t[2])},
        ['S'] = {CAPTURE_FIXED_LATE, offsetof(struct stat, st_blksize)},
        ['w'] = {CAPTURE_FIXED_LATE, sizeof(int32_t)},
    };
    const char *letters = signature_of(number);
    letters += *letters == '*';
    for (size_t i = 0; letters[i] != '\0'; i++)
        captures[i] = by_letter[(uint8_t)letters[i]];
}
