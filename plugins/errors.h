/* The errors that the kernel gives, by name and by call. */
#ifndef LZBOX_PLUGINS_ERRORS_H
#define LZBOX_PLUGINS_ERRORS_H

#include <errno.h>
#include <lzbox/plugin.h>
#include <sys/syscall.h>

#define NAMED(name)                                                                                          \
    {                                                                                                        \
#name, name                                                                                          \
    }

static const struct {
    const char *name;
    int32_t number;
} errors[] = {
    NAMED(EPERM),      NAMED(ENOENT),    NAMED(ESRCH),        NAMED(EINTR),        NAMED(EIO),
    NAMED(ENXIO),      NAMED(E2BIG),     NAMED(EBADF),        NAMED(ECHILD),       NAMED(EAGAIN),
    NAMED(ENOMEM),     NAMED(EACCES),    NAMED(EFAULT),       NAMED(EBUSY),        NAMED(EEXIST),
    NAMED(EXDEV),      NAMED(ENODEV),    NAMED(ENOTDIR),      NAMED(EISDIR),       NAMED(EINVAL),
    NAMED(ENFILE),     NAMED(EMFILE),    NAMED(EFBIG),        NAMED(ENOSPC),       NAMED(EROFS),
    NAMED(EPIPE),      NAMED(ENOSYS),    NAMED(ELOOP),        NAMED(ENOTEMPTY),    NAMED(EOPNOTSUPP),
    NAMED(EADDRINUSE), NAMED(ENETDOWN),  NAMED(ENETUNREACH),  NAMED(ECONNABORTED), NAMED(ECONNRESET),
    NAMED(ENOBUFS),    NAMED(ETIMEDOUT), NAMED(ECONNREFUSED), NAMED(EHOSTUNREACH), NAMED(EDQUOT),
    NAMED(ENOLCK),
};

static inline bool never_fails(uint32_t number)
{
    switch (number) {
    case SYS_exit:
    case SYS_exit_group:
    case SYS_rt_sigreturn:
    case SYS_restart_syscall:
    case SYS_getpid:
    case SYS_getppid:
    case SYS_gettid:
    case SYS_getpgrp:
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid:
    case SYS_setfsuid:
    case SYS_setfsgid:
    case SYS_umask:
    case SYS_alarm:
    case SYS_sync:
    case SYS_sched_yield:
    case SYS_set_tid_address:
    case SYS_munlockall:
        return true;
    default:
        return false;
    }
}

/* An error that a correct call can meet when the machine is short of something, or a disk or a peer fails. 0
 * if only wrong arguments make the call fail. */
static inline int32_t error_of_circumstance(uint32_t number)
{
    switch (number) {
    case SYS_write:
    case SYS_pwrite64:
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_copy_file_range:
    case SYS_fallocate:
    case SYS_mkdir:
    case SYS_mkdirat:
    case SYS_mknod:
    case SYS_mknodat:
    case SYS_link:
    case SYS_linkat:
    case SYS_symlink:
    case SYS_symlinkat:
    case SYS_rename:
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_setxattr:
    case SYS_lsetxattr:
    case SYS_fsetxattr:
    case SYS_inotify_add_watch:
    case SYS_shmget:
    case SYS_semget:
    case SYS_msgget:
        return ENOSPC;
    case SYS_read:
    case SYS_pread64:
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_getdents:
    case SYS_getdents64:
    case SYS_close:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_syncfs:
    case SYS_sync_file_range:
    case SYS_msync:
    case SYS_truncate:
    case SYS_ftruncate:
    case SYS_stat:
    case SYS_lstat:
    case SYS_fstat:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_statfs:
    case SYS_fstatfs:
    case SYS_access:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlink:
    case SYS_readlinkat:
    case SYS_chdir:
    case SYS_unlink:
    case SYS_unlinkat:
    case SYS_rmdir:
    case SYS_chmod:
    case SYS_fchmod:
    case SYS_fchmodat:
    case SYS_chown:
    case SYS_lchown:
    case SYS_fchown:
    case SYS_fchownat:
    case SYS_utime:
    case SYS_utimes:
    case SYS_futimesat:
    case SYS_utimensat:
    case SYS_getxattr:
    case SYS_lgetxattr:
    case SYS_fgetxattr:
    case SYS_listxattr:
    case SYS_llistxattr:
    case SYS_flistxattr:
    case SYS_removexattr:
    case SYS_lremovexattr:
    case SYS_fremovexattr:
        return EIO;
    case SYS_brk:
    case SYS_mmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_mlock:
    case SYS_mlock2:
    case SYS_mlockall:
    case SYS_shmat:
    case SYS_execve:
    case SYS_execveat:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_epoll_ctl:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_getcwd:
    case SYS_setgroups:
        return ENOMEM;
    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3:
    case SYS_timer_create:
        return EAGAIN;
    case SYS_pipe:
    case SYS_pipe2:
    case SYS_socketpair:
        return EMFILE;
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return ENOBUFS;
    case SYS_bind:
    case SYS_listen:
        return EADDRINUSE;
    case SYS_connect:
        return ECONNREFUSED;
    case SYS_flock:
        return ENOLCK;
    case SYS_dup2:
    case SYS_dup3:
        return 0; /* they take no new number */
    default:
        return (lz_call_flags(number) & LZ_RETURNS_FD) != 0 ? EMFILE : 0;
    }
}

/* The error for a wrong first argument. */
static inline int32_t error_of_argument(uint32_t number)
{
    const enum lz_kind kind = lz_argument_kind(number, 0);
    return kind == LZ_FD ? EBADF : kind == LZ_PID ? ESRCH : kind == LZ_POINTER ? EFAULT : EINVAL;
}

#endif
