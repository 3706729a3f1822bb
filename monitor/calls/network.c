/* Sockets, and the addresses that they are bound, connected or sent to. */
#include "abi/settings.h"
#include "gate/program.h"
#include "gate/thread.h"
#include "monitor/calls/address.h"
#include "monitor/calls/handlers.h"
#include "monitor/reports/decision.h"

#include <netinet/in.h>
#include <sys/uio.h>

#define SOCKET_TYPE_MASK 0xf
#define CONTROL_MAX 2048 /* twice what the most descriptors that one message can pass need */

struct checked {
    struct msghdr header;
    struct sockaddr_storage address;
    _Alignas(8) uint8_t control[CONTROL_MAX];
};
_Static_assert(sizeof(struct checked) <= sizeof((struct visible *)0)->checked, "room for a message");

int64_t sys_socket(const struct call *call)
{
    const int32_t family = int_arg(call, 0);
    enum net_kind kind;
    if (family == AF_UNIX ||
        internet_kind(family, int_arg(call, 1) & SOCKET_TYPE_MASK, int_arg(call, 2), &kind))
        return pass(call);
    const int64_t result = address_require_family(family);
    return result < 0 ? result : pass(call);
}

static int64_t to_address(const struct call *call, enum net_op op)
{
    struct checked *checked = checked_arguments();
    ADDRESS(address);
    const int64_t result = address_check(&address, op, int_arg(call, 0), &checked->address, call->arg[1],
                                         int_arg(call, 2), ADDRESS_CALL);
    return result < 0 ? result : AS_PROGRAM(call->number, address.socket, &checked->address, address.length);
}

int64_t sys_connect(const struct call *call)
{
    return to_address(call, NET_CONNECT);
}

int64_t sys_bind(const struct call *call)
{
    return to_address(call, NET_BIND);
}

int64_t sys_listen(const struct call *call)
{
    ADDRESS(address);
    const int64_t result = address_check_listen(&address, int_arg(call, 0));
    return result < 0 ? result : AS_MONITOR(SYS_listen, address.socket, call->arg[1]);
}

static enum address_use sending(uint64_t flags)
{
    return flags & MSG_FASTOPEN ? ADDRESS_FAST_OPEN : ADDRESS_SEND;
}

int64_t sys_sendto(const struct call *call)
{
    if (call->arg[4] == 0)
        return pass(call);
    struct checked *checked = checked_arguments();
    ADDRESS(address);
    const int64_t result = address_check(&address, NET_CONNECT, int_arg(call, 0), &checked->address,
                                         call->arg[4], int_arg(call, 5), sending(call->arg[3]));
    return result < 0 ? result
                      : AS_PROGRAM(SYS_sendto, address.socket, call->arg[1], call->arg[2], call->arg[3],
                                   address.length != 0 ? &checked->address : NULL, address.length);
}

/* A source route sends the packet to its first hop, whatever address was judged. */
static int64_t check_option(int32_t level, int32_t name)
{
    const bool routes = (level == IPPROTO_IP && (name == IP_OPTIONS || name == IP_RETOPTS)) ||
                        (level == IPPROTO_IPV6 &&
                         (name == IPV6_RTHDR || name == IPV6_2292RTHDR || name == IPV6_2292PKTOPTIONS));
    if (!routes || address_decide_any(NET_CONNECT) < DENIED)
        return 0;
    return refuse(EPERM, "a source route gets around network.connect, unless that is `any`", "IP options");
}

int64_t sys_setsockopt(const struct call *call)
{
    const int64_t result = int_arg(call, 4) != 0 ? check_option(int_arg(call, 1), int_arg(call, 2)) : 0;
    return result < 0 ? result : pass(call);
}

static int64_t check_control(struct checked *checked)
{
    const size_t size = checked->header.msg_controllen;
    if (size == 0 || address_decide_any(NET_CONNECT) < DENIED)
        return 0;
    if (size > CONTROL_MAX)
        return -ENOBUFS;
    if (!program_load(checked->control, (uint64_t)checked->header.msg_control, size))
        return -EFAULT;
    checked->header.msg_control = checked->control;
    for (size_t at = 0; at + sizeof(struct cmsghdr) <= size;) {
        const struct cmsghdr *item = (const struct cmsghdr *)(checked->control + at);
        if (item->cmsg_len < sizeof *item || item->cmsg_len > size - at)
            return -EINVAL;
        if (check_option(item->cmsg_level, item->cmsg_type) < 0)
            return -EPERM;
        at += CMSG_ALIGN(item->cmsg_len);
    }
    return 0;
}

static int64_t send_message(int32_t fd, uint64_t message, uint32_t flags)
{
    struct checked *checked = checked_arguments();
    struct msghdr *header = &checked->header;
    if (!program_load(header, message, sizeof *header))
        return -EFAULT;
    ADDRESS(address);
    address.socket = fd;
    int64_t result = check_control(checked);
    if (result == 0 && header->msg_name != NULL && header->msg_namelen != 0) {
        const int32_t given = (int32_t)header->msg_namelen;
        const int32_t length =
            given > (int32_t)sizeof checked->address ? (int32_t)sizeof checked->address : given;
        result = address_check(&address, NET_CONNECT, fd, &checked->address, (uint64_t)header->msg_name,
                               length, sending(flags));
        header->msg_namelen = address.length;
        header->msg_name = &checked->address;
    }
    if (header->msg_namelen == 0)
        header->msg_name = NULL;
    return result < 0 ? result : AS_PROGRAM(SYS_sendmsg, address.socket, header, flags);
}

int64_t sys_sendmsg(const struct call *call)
{
    return send_message(int_arg(call, 0), call->arg[1], int_arg(call, 2));
}

/* Of the message that was sent last. */
static bool went_out_whole(uint64_t sent)
{
    const struct checked *checked = checked_arguments();
    for (size_t i = 0; i < checked->header.msg_iovlen; i++) {
        struct iovec part;
        if (!program_load(&part, (uint64_t)(checked->header.msg_iov + i), sizeof part) || part.iov_len > sent)
            return false;
        sent -= part.iov_len;
    }
    return true;
}

/* Stops after a short send, as the kernel does: the next message would leave a hole in the stream. */
int64_t sys_sendmmsg(const struct call *call)
{
    const uint64_t count = lesser((uint32_t)int_arg(call, 2), UIO_MAXIOV);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t entry = call->arg[1] + i * sizeof(struct mmsghdr);
        int64_t result = send_message(int_arg(call, 0), entry, int_arg(call, 3));
        const uint32_t length = (uint32_t)result;
        if (result >= 0 && !program_store(entry + offsetof(struct mmsghdr, msg_len), &length, sizeof length))
            result = -EFAULT;
        if (result < 0)
            return i > 0 ? (int64_t)i : result;
        if (i + 1 < count && !went_out_whole(result))
            return (int64_t)i + 1;
    }
    return (int64_t)count;
}
