/* The system calls of a plugin's libc. Memory comes from the monitor's heap, and files are the plugin's own.
 * No call here reaches a descriptor, a signal or a mapping of the program's. */
#include "include/lzbox/plugin.h"
#include "libc/runtime.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define ARCH_SET_FS 0x1002
#define LINE_MOST 1024
#define ABORTED (128 + SIGABRT)

/* This lies just below each mapping. */
struct mapping {
    void *block;
    uint64_t size;
    uint64_t check; /* the complement of the mapping's address */
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Repeats a read or a write for as long as it moves whole chunks. `arg[3]` is an offset, or unused. */
static int64_t transfer(uint32_t number, const uint64_t arg[6])
{
    for (uint64_t done = 0;;) {
        const int64_t count =
            lz_file_call(number, LZ_ARGS(arg[0], arg[1] + done, arg[2] - done, arg[3] + done));
        if (count < 0)
            return done != 0 ? (int64_t)done : count;
        done += (uint64_t)count;
        if (count < LZ_FILE_CHUNK || done == arg[2])
            return (int64_t)done;
    }
}

/* A private mapping of a file is a copy. Protections are not kept, so nothing can become code. */
static int64_t map(const uint64_t arg[6])
{
    const uint64_t size = (arg[1] + PAGESIZE - 1) / PAGESIZE * PAGESIZE;
    if ((arg[3] & (MAP_TYPE | MAP_FIXED)) != MAP_PRIVATE || (arg[2] & PROT_EXEC) != 0 || size == 0)
        return arg[1] == 0 ? -EINVAL : size == 0 ? -ENOMEM : -ENODEV;
    uint8_t *block = size < SIZE_MAX / 2 ? lz_alloc(size + PAGESIZE + sizeof(struct mapping)) : NULL;
    if (block == NULL)
        return -ENOMEM;
    const uint64_t address = ((uintptr_t)block + sizeof(struct mapping) + PAGESIZE - 1) / PAGESIZE * PAGESIZE;
    ((struct mapping *)address)[-1] = (struct mapping){block, size, ~address};
    const int64_t result =
        (arg[3] & MAP_ANONYMOUS) != 0 ? 0 : transfer(SYS_pread64, LZ_ARGS(arg[4], address, size, arg[5]));
    if (result < 0)
        lz_free(block);
    return result < 0 ? result : (int64_t)address;
}

/* A part of a mapping stays until the plugin ends. */
static int64_t unmap(uint64_t address, uint64_t size)
{
    if (address == 0 || address % PAGESIZE != 0)
        return -EINVAL;
    struct mapping *mapping = (struct mapping *)address - 1;
    if (mapping->check == ~address && size > mapping->size - PAGESIZE) {
        mapping->check = 0;
        lz_free(mapping->block);
    }
    return 0;
}

/* What this thread has written of a line to standard output or standard error. */
static _Thread_local char line[LINE_MOST];
static _Thread_local int line_length;

static void end_line(void)
{
    lz_log("%.*s", line_length, line);
    line_length = 0;
}

void runtime_flush_line(void)
{
    if (line_length != 0)
        end_line();
}

/* Both of those go to lzbox's own standard error, line by line. */
static int64_t write_any(uint64_t fd, const char *text, uint64_t size)
{
    if ((int32_t)fd != STDOUT_FILENO && (int32_t)fd != STDERR_FILENO)
        return transfer(SYS_write, LZ_ARGS(fd, (uintptr_t)text, size));
    for (uint64_t i = 0; i < size; i++) {
        if (text[i] == '\n' || line_length == LINE_MOST)
            end_line();
        if (text[i] != '\n')
            line[line_length++] = text[i];
    }
    return (int64_t)size;
}

/* A vector goes through one buffer, so that stdio's appends stay whole. Its callers go on after a short
 * count. */
static int64_t transfer_vector(bool writes, uint64_t fd, const struct iovec *parts, uint64_t count)
{
    char buffer[LZ_FILE_CHUNK];
    uint64_t size = 0;
    for (uint64_t i = 0, part = 0; i < count; i++, size += part) {
        part = least(parts[i].iov_len, sizeof buffer - size);
        if (writes && part != 0)
            memcpy(buffer + size, parts[i].iov_base, part);
    }
    const int64_t result =
        writes ? write_any(fd, buffer, size) : lz_file_call(SYS_read, LZ_ARGS(fd, (uintptr_t)buffer, size));
    for (uint64_t i = 0, done = 0, part = 0; !writes && (int64_t)done < result; i++, done += part) {
        part = least(parts[i].iov_len, (uint64_t)result - done);
        memcpy(parts[i].iov_base, buffer + done, part);
    }
    return result;
}

static int64_t plugin_syscall(uint32_t number, const uint64_t arg[6])
{
    switch (number) {
    case SYS_futex:
    case SYS_sched_yield:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_clock_gettime:
    case SYS_clock_getres:
    case SYS_gettimeofday:
    case SYS_getrandom:
    case SYS_getpid:
    case SYS_getppid:
    case SYS_gettid:
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid:
    case SYS_getrusage:
    case SYS_times:
    case SYS_sched_getaffinity:
    case SYS_sysinfo:
    case SYS_uname:
        return lz_own_call(number, arg);
    case SYS_mmap:
        return map(arg);
    case SYS_munmap:
        return unmap(arg[0], arg[1]);
    case SYS_tkill:
        if ((int32_t)arg[1] != SIGABRT)
            return -EPERM;
        lz_log("it has called abort");
        lz_exit(ABORTED);
    case SYS_exit:
        runtime_thread_exited();
        lz_log("it has called pthread_exit");
        lz_exit(ABORTED);
    case SYS_exit_group:
        runtime_flush_line();
        lz_exit((int32_t)arg[0]);
    case SYS_ioctl:
        return -ENOTTY;
    case SYS_write:
        return write_any(arg[0], (const char *)arg[1], arg[2]);
    case SYS_read:
    case SYS_pread64:
    case SYS_pwrite64:
        return transfer(number, arg);
    case SYS_readv:
    case SYS_writev:
        return transfer_vector(number == SYS_writev, arg[0], (const struct iovec *)arg[1], arg[2]);
    default:
        return lz_file_call(number, arg);
    }
}

int64_t runtime_syscall(uint32_t number, const uint64_t arg[6])
{
    switch (number) {
    case SYS_mprotect:
        return (arg[2] & PROT_EXEC) != 0 ? -EACCES : 0;
    case SYS_madvise:
        return arg[2] == MADV_DONTNEED || arg[2] == MADV_WIPEONFORK ? -EINVAL : 0;
    case SYS_brk:
    case SYS_mremap:
        return -ENOMEM;
    case SYS_rt_sigprocmask: /* no handler runs during a hook, or in a domain */
        return 0;
    case SYS_arch_prctl:
        if (arg[0] == ARCH_SET_FS)
            set_fs(arg[1]);
        return arg[0] == ARCH_SET_FS ? 0 : -EINVAL;
    case SYS_set_tid_address:
        return runtime_new_tid();
    default:
        return runtime_is_domain ? runtime_domain_syscall(number, arg) : plugin_syscall(number, arg);
    }
}
