/* The calls that bind a socket, connect it, or send to an address. Each copies the address and the control
 * messages to memory that the program cannot write, has them checked, and gives the kernel the copies. The
 * data stays in the program's memory, where the kernel reads it under the program's PKRU. */
#include "gate/program.h"
#include "gate/thread.h"
#include "monitor/calls/socket_option.h"
#include "monitor/calls/unix_socket.h"
#include "monitor/core/task.h"

#include <sys/uio.h>

#define CONTROL_MAX (1U << 20) /* well above net.core.optmem_max, which is the kernel's limit */

/* The layout of checked_arguments() during these calls. */
struct checked {
    struct msghdr header;
    struct sockaddr_storage address;
    _Alignas(8) uint8_t control[2048]; /* twice the room for the most descriptors that a message can pass */
};
_Static_assert(sizeof(struct checked) <= sizeof((struct visible *)0)->checked, "room for a message");

static int64_t to_address(const struct call *call, enum address_use use)
{
    struct checked *checked = checked_arguments();
    SOCKET(socket, int_arg(call, 0));
    ADDRESS(address, use, &checked->address, int_arg(call, 2));
    int64_t result = address_check(&address, &socket, call->arg[1]);
    if (result < 0)
        return result;
    result = use == ADDRESS_BIND && socket.kind == NET_UNIX
                 ? unix_bind(&address, &socket)
                 : AS_MONITOR_WAIT(call->number, socket.fd, address.copy, address.length);
    unix_update_filter(&socket);
    return address_outcome(&address, result);
}

int64_t sys_connect(const struct call *call)
{
    return to_address(call, ADDRESS_CONNECT);
}

int64_t sys_bind(const struct call *call)
{
    return to_address(call, ADDRESS_BIND);
}

/* listen binds a TCP socket that is not bound yet, and opens a Unix socket's name to everyone. */
int64_t sys_listen(const struct call *call)
{
    SOCKET(socket, int_arg(call, 0));
    int64_t result = socket_hold(&socket);
    if (result == 0 && socket.kind == NET_FAMILY &&
        decide_address(OP_BIND, (struct net_target){.kind = NET_ANY}) != ALLOWED)
        result = socket_require_family(&socket);
    if (result < 0)
        return result;
    if (socket.kind == NET_TCP)
        return address_listen(&socket, int_arg(call, 1));
    return socket.kind == NET_UNIX ? unix_listen(&socket, int_arg(call, 1))
                                   : AS_MONITOR(SYS_listen, socket.fd, call->arg[1]);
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
    SOCKET(socket, int_arg(call, 0));
    ADDRESS(address, sending(call->arg[3]), &checked->address, int_arg(call, 5));
    const int64_t result = address_check(&address, &socket, call->arg[4]);
    if (result < 0)
        return result;
    return address_outcome(&address, AS_PROGRAM(SYS_sendto, socket.fd, call->arg[1], call->arg[2],
                                                call->arg[3], address.copy, address.length));
}

static int64_t check_control(struct socket *socket, struct checked *checked)
{
    struct msghdr *header = &checked->header;
    const size_t size = header->msg_controllen;
    uint8_t *copy = size <= sizeof checked->control ? checked->control
                    : size <= CONTROL_MAX           ? task_spare(size)
                                                    : NULL;
    const bool loaded = copy != NULL && program_load(copy, (uint64_t)header->msg_control, size);
    header->msg_control = loaded ? copy : UNREADABLE;
    return loaded ? socket_check_control(socket, copy, size) : 0;
}

/* `own_flags` are those of the message's flags that count. */
static int64_t send_message(struct socket *socket, uint64_t message, uint32_t flags, uint32_t own_flags)
{
    struct checked *checked = checked_arguments();
    struct msghdr *header = &checked->header;
    if (!program_load(header, message, sizeof *header))
        return AS_PROGRAM(SYS_sendmsg, socket->fd, UNREADABLE, flags);
    /* Unlike sendto, sendmsg cuts an address that is too long. */
    const int32_t length = (int32_t)header->msg_namelen;
    ADDRESS(address, sending(flags), &checked->address,
            length < 0 ? length : (int32_t)lesser(length, sizeof checked->address));
    int64_t result = 0;
    if (header->msg_name != NULL) {
        result = address_check(&address, socket, (uint64_t)header->msg_name);
        header->msg_name = address.copy;
        header->msg_namelen = address.length;
    }
    if (result == 0 && header->msg_controllen != 0) /* last, since the address may have taken descriptors */
        result = check_control(socket, checked);
    if (result < 0)
        return result;
    return address_outcome(
        &address, AS_PROGRAM(SYS_sendmsg, socket->fd, header, flags | (header->msg_flags & own_flags)));
}

int64_t sys_sendmsg(const struct call *call)
{
    SOCKET(socket, int_arg(call, 0));
    return send_message(&socket, call->arg[1], int_arg(call, 2), 0);
}

/* True if `sent` bytes are all of the message that was sent last. */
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
    SOCKET(socket, int_arg(call, 0));
    int64_t result = socket_hold(&socket);
    if (result < 0)
        return result;
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t entry = call->arg[1] + i * sizeof(struct mmsghdr);
        result = send_message(&socket, entry, int_arg(call, 3), MSG_EOR);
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
