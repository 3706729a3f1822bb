/* Makes and holds sockets, and gives each UDP socket its filter.
 *
 * The kernel binds a UDP socket to a port of every interface at its first `write`, which is a free call. So
 * the monitor cannot stop the binding. Instead the socket gets a filter that the command has made from the
 * rules, and that drops the datagrams which no rule covers. The program sees and changes only the part of
 * the filter that is its own. */
#include "monitor/calls/socket.h"

#include "gate/program.h"
#include "monitor/core/turn.h"
#include "runtime/string.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <netinet/in.h>

#define SOCKET_TYPE_MASK 0xf /* the other bits of a type are flags */

static bool is_internet(const struct socket *socket)
{
    return socket->family == AF_INET || socket->family == AF_INET6;
}

static enum net_kind kind_of(const struct socket *socket)
{
    const int32_t protocol = socket->protocol;
    if (is_internet(socket) && socket->type == SOCK_STREAM &&
        (protocol == 0 || protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP))
        return NET_TCP;
    if (is_internet(socket) && socket->type == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP))
        return NET_UDP;
    return socket->family == AF_UNIX ? NET_UNIX : NET_FAMILY;
}

int32_t socket_option(const struct socket *socket, int32_t level, int32_t name)
{
    int32_t value = 0;
    socklen_t size = sizeof value;
    const int64_t result = AS_MONITOR(SYS_getsockopt, socket->fd, level, name, &value, &size);
    return result < 0 ? (int32_t)result : value;
}

/* The call may sleep for long, and must not hold up a thread that closes the socket, so it is made on a copy.
 * Only a socket is copied, since closing the copy of a file would release the POSIX locks on that. */
int64_t socket_hold(struct socket *socket)
{
    if (socket->held)
        return 0;
    if (socket->fd < 0 || pin_use(&socket->pin, socket->fd) < 0)
        return -EBADF;
    socket->family = socket_option(socket, SOL_SOCKET, SO_DOMAIN);
    if (socket->family < 0)
        return socket->family;
    pin_detach(&socket->pin);
    socket->fd = socket->pin.fd;
    socket->type = socket_option(socket, SOL_SOCKET, SO_TYPE);
    socket->protocol = socket->family == AF_UNIX ? 0 : socket_option(socket, SOL_SOCKET, SO_PROTOCOL);
    socket->kind = kind_of(socket);
    socket->held = true;
    return 0;
}

int64_t socket_require_family(const struct socket *socket)
{
    /* A ping socket receives only the replies to what it has sent, so it takes no address of its own. */
    const bool pings = is_internet(socket) && socket->type == SOCK_DGRAM &&
                       (socket->protocol == IPPROTO_ICMP || socket->protocol == IPPROTO_ICMPV6);
    const bool routes = socket->family == AF_NETLINK && socket->protocol == NETLINK_ROUTE;
    const struct net_target target = {pings    ? NET_PING
                                      : routes ? NET_ROUTES
                                               : NET_FAMILY,
                                      .family = socket->family};
    if (policy_family_name(socket->family) == NULL && decide_address(OP_CONNECT, target) != ALLOWED)
        return -EAFNOSUPPORT;
    return enforce(OP_CONNECT, &(struct target){.address = &target});
}

/* Attaches the policy's filter, one more instruction, and `count` instructions of the program's at `own`. The
 * policy's filter drops a datagram or runs on past its own end, and no instruction can jump backwards. */
static int64_t attach_filter(const struct socket *socket, uint64_t own, size_t count)
{
    struct sock_filter code[BPF_MAXINSNS];
    size_t length = 0;
    const struct sock_filter *first = policy_datagram_filter(policy_in_force(), &length);
    if (length + 1 + count > BPF_MAXINSNS)
        return -EINVAL;
    memcpy(code, first, length * sizeof *code);
    code[length++] = count > 0 ? (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, 0)
                               : (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, UINT32_MAX);
    if (!program_load(code + length, own, count * sizeof *code))
        return -EFAULT;
    const struct sock_fprog program = {(uint16_t)(length + count), code};
    return AS_MONITOR(SYS_setsockopt, socket->fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);
}

static bool needs_filter(const struct socket *socket)
{
    size_t length = 0;
    policy_datagram_filter(policy_in_force(), &length);
    return socket->kind == NET_UDP && length > 0;
}

/* Reads the socket's filter into `code`, and gives the number of the program's instructions, which are at its
 * end. Returns the index of the first, or a negative errno. An inherited socket has only the program's. */
static int64_t read_filter(const struct socket *socket, struct sock_filter *code, socklen_t *count)
{
    size_t length = 0;
    const struct sock_filter *first = policy_datagram_filter(policy_in_force(), &length);
    *count = BPF_MAXINSNS;
    const int64_t result = AS_MONITOR(SYS_getsockopt, socket->fd, SOL_SOCKET, SO_GET_FILTER, code, count);
    if (result < 0 || *count <= length || memcmp(code, first, length * sizeof *code) != 0)
        return result;
    *count -= (socklen_t)length + 1;
    return (int64_t)length + 1;
}

static __attribute__((noinline)) int64_t show_filter(const struct socket *socket, uint64_t to,
                                                     uint64_t length)
{
    struct sock_filter code[BPF_MAXINSNS];
    socklen_t count = 0;
    int32_t room = 0; /* in instructions; 0 asks only for their number */
    if (!program_load(&room, length, sizeof room))
        return -EFAULT;
    const int64_t start = room < 0 ? -EINVAL : read_filter(socket, code, &count);
    if (start < 0 || (room != 0 && (socklen_t)room < count))
        return start < 0 ? start : -EINVAL;
    return (room == 0 || program_store(to, code + start, count * sizeof *code)) &&
                   program_store(length, &count, sizeof count)
               ? 0
               : -EFAULT;
}

int64_t sys_getsockopt(const struct call *call)
{
    SOCKET(socket, int_arg(call, 0));
    if (int_arg(call, 1) != SOL_SOCKET || int_arg(call, 2) != SO_GET_FILTER || socket_hold(&socket) < 0 ||
        !needs_filter(&socket))
        return pass(call);
    return show_filter(&socket, call->arg[3], call->arg[4]);
}

static __attribute__((noinline)) bool has_own_filter(const struct socket *socket)
{
    struct sock_filter code[BPF_MAXINSNS];
    socklen_t count = 0;
    return read_filter(socket, code, &count) < 0 || count > 0;
}

int64_t socket_change_filter(struct socket *socket, const struct call *call)
{
    const int32_t name = int_arg(call, 2);
    struct sock_fprog own = {0};
    socklen_t length = 0;
    if (!needs_filter(socket))
        return AS_PROGRAM(SYS_setsockopt, socket->fd, SOL_SOCKET, name, call->arg[3], call->arg[4]);
    if (name == SO_LOCK_FILTER) {
        /* The thread that is making this socket may not have attached the filter yet. */
        AS_MONITOR(SYS_getsockopt, socket->fd, SOL_SOCKET, SO_GET_FILTER, NULL, &length);
        const int64_t result = length == 0 ? attach_filter(socket, 0, 0) : 0;
        return result < 0
                   ? result
                   : AS_PROGRAM(SYS_setsockopt, socket->fd, SOL_SOCKET, name, call->arg[3], call->arg[4]);
    }
    /* These errors come in the kernel's order. */
    const bool is_whole = name == SO_ATTACH_FILTER && int_arg(call, 4) == sizeof own;
    if (int_arg(call, 4) < (int32_t)sizeof(int32_t))
        return -EINVAL;
    if (!program_load(&own, call->arg[3], is_whole ? sizeof own : sizeof(int32_t)))
        return -EFAULT;
    if (name == SO_ATTACH_FILTER && !is_whole)
        return -EINVAL;
    if (socket_option(socket, SOL_SOCKET, SO_LOCK_FILTER) == 1)
        return -EPERM;
    if (name == SO_DETACH_FILTER)
        return has_own_filter(socket) ? attach_filter(socket, 0, 0) : -ENOENT;
    return own.len == 0 || own.filter == NULL ? -EINVAL
                                              : attach_filter(socket, (uint64_t)own.filter, own.len);
}

/* In the monitor's turn no other thread can put another socket in the new one's place. */
static int64_t make_filtered(struct socket *socket, const struct call *call)
{
    if (task_shares_files())
        turn_take(task_self(), TURN_MONITOR);
    const int64_t fd = AS_MONITOR(SYS_socket, call->arg[0], call->arg[1], call->arg[2]);
    socket->fd = (int32_t)fd;
    const int64_t result = fd < 0 ? fd : attach_filter(socket, 0, 0);
    if (fd >= 0 && result < 0)
        AS_MONITOR(SYS_close, fd);
    turn_give(task_self());
    return result < 0 ? result : fd;
}

/* Also serves socketpair, which takes the same first arguments. */
int64_t sys_socket(const struct call *call)
{
    SOCKET(socket, -1);
    socket.family = int_arg(call, 0);
    socket.type = int_arg(call, 1) & SOCKET_TYPE_MASK;
    socket.protocol = int_arg(call, 2);
    if (socket.family == AF_INET &&
        socket.type == SOCK_PACKET) /* an old spelling that the kernel still takes */
        socket.family = AF_PACKET;
    socket.kind = kind_of(&socket);
    const int64_t result = socket.kind == NET_FAMILY ? socket_require_family(&socket) : 0;
    if (result < 0)
        return result;
    return call->number == SYS_socket && needs_filter(&socket) ? make_filtered(&socket, call) : pass(call);
}
