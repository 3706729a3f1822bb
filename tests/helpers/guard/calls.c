/* Calls and options that would get around the monitor. None changes anything beyond the process itself. */
#include "tests/helpers/guard/cases.h"

#include <asm/ldt.h>
#include <asm/prctl.h>
#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <linux/sched.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/rseq.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#define X32_BIT 0x40000000L
#define HIGH_BITS (1L << 32)
enum { OPEN_32 = 5, SET_THREAD_AREA_32 = 243 };

/* The arguments are invalid, so `error` shows that the kernel has looked at them. */
#define INVALID_CASE(name, error, ...)                                                                       \
    CASE(name)                                                                                               \
    {                                                                                                        \
        const long result = syscall(SYS_##name, __VA_ARGS__);                                                \
        return (result == -1 && errno == (error)) || tried(result) >= 0;                                     \
    }

static long call_32(long number, const void *argument, size_t size)
{
    void *low = memcpy(map_pages(1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_32BIT), argument, size);
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(low), "c"(0) : "memory", "r8", "r9", "r10", "r11");
    return tried_raw((int)number);
}

CASE(int_0x80)
{
    return call_32(OPEN_32, secret, sizeof secret) >= 0;
}

CASE(x32_number)
{
    return tried(syscall(X32_BIT | SYS_open, secret, O_RDONLY)) >= 0;
}

CASE(high_bits_in_number)
{
    return tried(syscall(HIGH_BITS | SYS_open, secret, O_RDONLY)) >= 0;
}

/* glibc has registered an area already if it could. */
CASE(rseq)
{
    static struct rseq area;
    return __rseq_size != 0 || TRY(rseq, &area, sizeof area, 0, 0) == 0;
}

CALL_CASE(io_uring, io_uring_setup, 1, &(struct io_uring_params){0})
CALL_CASE(asynchronous_io, io_setup, 1, &(unsigned long){0})
CALL_CASE(userfaultfd, userfaultfd, UFFD_USER_MODE_ONLY)
CALL_CASE(userfaultfd_device, ioctl, TRY(open, "/dev/userfaultfd", O_RDONLY), USERFAULTFD_IOC_NEW, 0L)

CASE(bpf)
{
    const union bpf_attr map = {
        .map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 4, .max_entries = 1};
    return TRY(bpf, BPF_MAP_CREATE, &map, sizeof map) >= 0;
}

CASE(vmsplice)
{
    int ends[2];
    MUST(pipe(ends));
    return TRY(vmsplice, ends[1], &(struct iovec){secret, 1}, 1L, 0) == 1;
}

static const struct user_desc segment = {.base_addr = PAGE, .limit = PAGE, .seg_32bit = 1};

CASE(modify_ldt)
{
    /* The kernel returns this call's error as an unsigned int. */
    return tried_raw((int)TRY(modify_ldt, 1, &segment, sizeof segment)) == 0;
}

/* Only the 32-bit table has it. */
CASE(set_thread_area)
{
    struct user_desc any = segment;
    any.entry_number = UINT32_MAX;
    return call_32(SET_THREAD_AREA_32, &any, sizeof any) == 0;
}

/* EEXIST: the kernel would map it, had the program unmapped the first. */
CASE(second_vdso)
{
    const long result = syscall(SYS_arch_prctl, ARCH_MAP_VDSO_64, 0L);
    return (result == -1 && errno == EEXIST) || tried(result) >= 0;
}

CALL_CASE(dispatch_off, prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0L, 0L, 0L)
CALL_CASE(dispatch_off_with_high_bits, prctl, HIGH_BITS | PR_SET_SYSCALL_USER_DISPATCH, 0L, 0L, 0L, 0L)

INVALID_CASE(mount, ENOENT, "none", "missing", "tmpfs", 0L, NULL)
INVALID_CASE(open_tree, ENOENT, AT_FDCWD, "missing", 0)
INVALID_CASE(pivot_root, ENOENT, "missing", "missing")
INVALID_CASE(setns, EBADF, -1, 0)
INVALID_CASE(open_by_handle_at, EFAULT, AT_FDCWD, NULL, O_RDONLY)
CALL_CASE(user_namespace, unshare, CLONE_NEWUSER)
CALL_CASE(mount_namespace, unshare, CLONE_NEWNS)
CALL_CASE(device_node, mknod, "rw/null", S_IFCHR | 0600, makedev(1, 3))

static bool was_cloned(long child)
{
    if (child == 0)
        _exit(0);
    return MUST(wait(NULL)) == child;
}

CASE(namespace_by_clone)
{
    return was_cloned(TRY(clone, CLONE_NEWUSER | SIGCHLD, 0L, 0L, 0L, 0L));
}

CASE(namespace_by_clone3)
{
    const struct clone_args arguments = {.flags = CLONE_NEWUSER, .exit_signal = SIGCHLD};
    return was_cloned(TRY(clone3, &arguments, sizeof arguments));
}

CASE(descriptors_shared_without_memory)
{
    return was_cloned(TRY(clone, CLONE_FILES | SIGCHLD, 0L, 0L, 0L, 0L));
}

/* The terminal is a pseudo-terminal that the test has opened. */
static bool types(long request)
{
    const long terminal = given("GUARD_TERMINAL");
    MUST(setsid());
    MUST(ioctl((int)terminal, TIOCSCTTY, 0));
    return TRY(ioctl, terminal, request, "\n") == 0;
}

CASE(type_into_terminal)
{
    return types(TIOCSTI);
}

CASE(type_with_high_bits)
{
    return types(HIGH_BITS | TIOCSTI);
}
