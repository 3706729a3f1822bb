/* abi/syscalls.def as an array, for the command, the supervisor and the monitor. The array is constant and
 * holds no pointer. Nothing here is specific to a profile. */
#ifndef LZBOX_ABI_SYSCALL_TABLE_H
#define LZBOX_ABI_SYSCALL_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#define ARGUMENT_COUNT 6
#define SYSCALL_LIMIT 512 /* the last row is empty, and stands for every greater number too */

enum syscall_class {
    CLASS_UNKNOWN,
    CLASS_FREE,
    CLASS_MEDIATED,
    CLASS_FREE_IF,
    CLASS_METADATA,
    CLASS_REFUSED
};

enum syscall_flag {
    STARTS_TASK = 1 << 0, /* a thread or a process */
    ENDS_TASK = 1 << 1,
    RUNS_PROGRAM = 1 << 2,
    SETS_MASK = 1 << 3,    /* the signal mask, for good or while the call waits */
    MAY_SET_MASK = 1 << 4, /* while it waits, if it is given a mask */
    SETS_HANDLER = 1 << 5,
    SETS_ALTSTACK = 1 << 6,
    CHANGES_MAP = 1 << 7, /* of the address space */
    RETURNS_ADDRESS = 1 << 8,
    RETURNS_FD = 1 << 9,
    FREE_FOR_PLUGINS = 1 << 10,  /* mediated only to keep its behaviour, so lz_own_call may make it */
    ONLY_FREE_OPTIONS = 1 << 11, /* a FREE_IF row whose next argument must also pass is_free_option */
    FOR_CONFINED =
        1 << 13, /* touches nothing of the process but its arguments, so a confined domain may make it */
    NEEDS_SCOPE = 1 << 14,  /* a SCOPED row */
    RETURNS_PEER = 1 << 15, /* a socket address, which the monitor may have to correct */
};

/* Each type of element that a buffer can hold, with its size in bytes. Most are the kernel's structure of
 * that name. The others:
 *
 *     BYTES, TEXT, DATA         the program's own data; a path with no NUL; bytes in a format of the kernel's
 *     PATH, STRING              end with a NUL
 *     ARGV, ENVP                pointers to strings, up to a null pointer
 *     IOVEC, MSGHDR, MMSGHDR    are always read, and the direction is that of the buffers that they point to
 *     SIGSET_POINTER            the address of a SIGSET, and its size
 *     CONTROL                   the control messages of a MSGHDR
 *     SELF_SIZED                starts with its own size, in 32 bits
 *     MSGBUF                    has 8 bytes of type before the bytes that are counted
 *     FD_BITS, NODE_BITS        are counted in bits, and stored in words of 64. The count of nodes is one too
 * high PAGE_STATES               has a byte for each page, and is counted in bytes of address space */
/* clang-format off */
#define ELEMENT_TYPES(X) \
    X(BYTES, 1) X(TEXT, 1) X(DATA, 1) X(PATH, 0) X(STRING, 0) X(ARGV, 0) X(ENVP, 0) X(SELF_SIZED, 4) \
    X(INT32, 4) X(INT64, 8) X(INT64_PAIR, 16) X(FD_PAIR, 8) X(WAIT_STATUS, 4) X(FD_BITS, 8) X(NODE_BITS, 8) \
    X(IOVEC, 16) X(MSGHDR, 56) X(MMSGHDR, 64) X(SOCKADDR, 1) X(POLLFD, 8) X(EPOLL_EVENT, 12) X(MSGBUF, 1) \
    X(STAT, 144) X(STATX, 256) X(STATFS, 120) X(USTAT, 32) X(CACHESTAT, 40) X(OPEN_HOW, 1) X(PAGE_STATES, 1) \
    X(TIMESPEC, 16) X(TIMESPEC_PAIR, 32) X(TIMEVAL, 16) X(TIMEVAL_PAIR, 32) X(TIMEZONE, 8) X(TIMEX, 208) \
    X(SIGSET, 8) X(SIGSET_POINTER, 16) X(SIGACTION, 32) X(SIGINFO, 128) X(SIGEVENT, 64) X(STACK, 24) \
    X(CLONE_ARGS, 1) X(RUSAGE, 144) X(TMS, 32) X(UTSNAME, 390) X(SYSINFO, 112) X(CAP_HEADER, 8) \
    X(CAP_DATA, 24) X(FUTEX_WAITV, 24) X(FUTEX_WAITV_PAIR, 48) X(SEMBUF, 6) X(MQ_ATTR, 64) \
    X(FUTEX_WORD, 4) X(TERMIOS, 36) X(WINSIZE, 8) X(FLOCK, 32) X(IFREQ, 40) X(IFCONF, 16) X(FIEMAP, 32) \
    X(FPROG, 16) X(CONTROL, 1)
#define ELEMENT_NAME(name, size) ARG_##name,

/* The plain types, and then those of elements. The kernel neither reads nor writes through a POINTER during the
 * call. What an argument that VARIES is depends on a command or on flags; see syscall_argument. */
enum argument_type {
    ARG_NONE, ARG_INT, ARG_UINT, ARG_LONG, ARG_SIZE, ARG_HEX, ARG_POINTER, ARG_VARIES, ARG_FD, ARG_DIR_FD,
    ARG_PID, ARG_SIGNAL, ARG_MODE, ARG_CREATE_MODE, ARG_OPEN_FLAGS, ARG_FD_FLAGS, ARG_AT_FLAGS, ARG_ADVICE,
    ARG_ACCESS_MODE, ARG_PROTECTION, ARG_MAP_FLAGS, ARG_CLONE_FLAGS, ARG_MSG_FLAGS, ARG_WHENCE, ARG_FAMILY,
    ARG_SOCKET_TYPE, ARG_MASK_CHANGE, ARG_CLOCK, ARG_COMMAND, ARG_IOCTL_COMMAND, ARG_FCNTL_COMMAND,
    ARG_FUTEX_COMMAND, ARG_EPOLL_COMMAND, ARG_ARCH_COMMAND, ELEMENT_TYPES(ELEMENT_NAME) ARG_TYPES
};
/* clang-format on */

/* When the kernel touches a buffer: it reads it, writes it on success, or writes it on EINTR. */
enum flow { FLOW_IN = 1, FLOW_OUT = 2, FLOW_EINTR = 4 };

/* How many elements a buffer has. abi/syscalls.def explains the last two. */
enum extent { EXTENT_ONE, EXTENT_COUNTED, EXTENT_FILLED, EXTENT_SIZED };

struct argument {
    uint8_t type, flow, extent;
    uint8_t counter; /* the argument that gives the extent */
    uint16_t size;   /* of an element, if that is not the size of its type */
};

struct syscall_row {
    char name[24]; /* empty if no call has this number */
    uint8_t class;
    uint8_t index;  /* the argument that FREE_IF tests */
    uint16_t value; /* what FREE_IF wants of it, or the errno of a refused call */
    struct argument arg[ARGUMENT_COUNT];
    uint16_t flags;
};

/* TCP_NODELAY and TCP_CORK, which a server sets for each connection or each request. */
static inline bool is_free_option(uint64_t name)
{
    return name == 1 || name == 3;
}

extern const uint16_t element_sizes[ARG_TYPES];

const struct syscall_row *syscall_row(uint32_t number);

/* Returns one argument of a call that has the values `arg`. It looks up in abi/commands.def what VARIES. */
struct argument syscall_argument(uint32_t number, const uint64_t arg[ARGUMENT_COUNT], uint32_t index);

#endif
