/* The addresses of TCP and UDP sockets. Those of Unix sockets are in unix_socket.c. */
#include "monitor/calls/address.h"

#include "gate/program.h"
#include "monitor/calls/host_names.h"
#include "monitor/calls/unix_socket.h"
#include "runtime/string.h"

#include <netinet/in.h>

#define IPV6_LENGTH_LEAST offsetof(struct sockaddr_in6, sin6_scope_id)

/* An IPv4 socket takes AF_UNSPEC for AF_INET, and an IPv6 socket takes AF_INET addresses too. */
bool address_read(const struct socket *socket, const struct sockaddr_storage *given, size_t length,
                  struct net_target *target)
{
    const struct sockaddr_in *ipv4 = (const struct sockaddr_in *)given;
    *target =
        (struct net_target){socket->kind, .address = NET_IPV4_ANY, .port = __builtin_bswap16(ipv4->sin_port)};
    if (given->ss_family == AF_INET6) {
        memcpy(target->address, &((const struct sockaddr_in6 *)given)->sin6_addr, sizeof target->address);
        target->scope = ((const struct sockaddr_in6 *)given)->sin6_scope_id;
        return length >= IPV6_LENGTH_LEAST && socket->family == AF_INET6;
    }
    memcpy(target->address + NET_IPV4_OFFSET, &ipv4->sin_addr, sizeof ipv4->sin_addr);
    return length >= sizeof *ipv4 &&
           (given->ss_family == AF_INET || (given->ss_family == AF_UNSPEC && socket->family == AF_INET));
}

void address_write(struct sockaddr_storage *address, const struct net_target *target)
{
    struct sockaddr_in *ipv4 = (struct sockaddr_in *)address;
    struct sockaddr_in6 *ipv6 = (struct sockaddr_in6 *)address;
    ipv4->sin_port = __builtin_bswap16(target->port);
    if (address->ss_family == AF_INET6) {
        memcpy(&ipv6->sin6_addr, target->address, sizeof target->address);
        ipv6->sin6_scope_id = target->scope;
    } else {
        memcpy(&ipv4->sin_addr, target->address + NET_IPV4_OFFSET, sizeof ipv4->sin_addr);
    }
}

static bool is_ipv6_wildcard(const struct net_target *target)
{
    return memcmp(target->address, (uint8_t[sizeof target->address]){0}, sizeof target->address) == 0;
}

/* A socket at [::] also takes IPv4 clients, unless it has IPV6_V6ONLY. Where the rules allow [::] but no IPv4
 * client, this sets that option. The kernel refuses to change it on a socket that is bound already. */
static void limit_to_ipv6(const struct socket *socket, struct net_target target)
{
    static const int32_t on = 1;
    target.dual_stack = true;
    if (is_ipv6_wildcard(&target) && decide_address(OP_BIND, target) >= DENIED)
        AS_MONITOR(SYS_setsockopt, socket->fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
}

static int64_t check_internet(struct address *address, const struct socket *socket, uint64_t from)
{
    struct sockaddr_storage *copy = address->copy;
    const bool sends = address->use == ADDRESS_SEND || address->use == ADDRESS_FAST_OPEN;
    const bool ignored = socket->kind == NET_TCP
                             ? address->use == ADDRESS_SEND
                             : sends && copy->ss_family == AF_UNSPEC && socket->family == AF_INET6;
    if (ignored) {
        address->copy = NULL;
        return 0;
    }
    struct net_target target;
    if (!address_read(socket, copy, address->length, &target)) {
        if ((size_t)address->length >= sizeof(struct sockaddr_in)) /* no family takes a shorter one */
            copy->ss_family = UINT16_MAX;
        return 0;
    }
    if (address->use != ADDRESS_BIND) {
        const int64_t result = hosts_check_destination(socket, &target, sends ? 0 : from);
        address_write(copy, &target);
        return result;
    }
    const int64_t result = enforce(OP_BIND, &(struct target){.address = &target});
    if (result == 0)
        limit_to_ipv6(socket, target);
    return result;
}

int64_t address_check(struct address *address, struct socket *socket, uint64_t from)
{
    struct sockaddr_storage *copy = address->copy;
    memset(copy, 0, sizeof *copy);
    if ((uint32_t)address->length > sizeof *copy || !program_load(copy, from, address->length)) {
        address->copy = UNREADABLE;
        return 0;
    }
    const bool disconnects = address->use == ADDRESS_CONNECT && copy->ss_family == AF_UNSPEC;
    /* Under `any` the socket is held only for what a Unix socket needs: the file rules for a path, and the
     * filter after a disconnect. */
    if (address->length == 0 ||
        (copy->ss_family != AF_UNIX && !disconnects &&
         decide_address(address_operation(address), (struct net_target){.kind = NET_ANY}) == ALLOWED))
        return 0;
    const int64_t result = socket_hold(socket);
    if (result < 0 || disconnects)
        return result;
    if (socket->kind == NET_UNIX)
        return unix_check_address(address, socket);
    return socket->kind == NET_FAMILY ? socket_require_family(socket) : check_internet(address, socket, from);
}

static struct net_target local_address(const struct socket *socket)
{
    struct sockaddr_storage name = {0};
    struct net_target target;
    AS_MONITOR(SYS_getsockname, socket->fd, &name, &(socklen_t){sizeof name});
    address_read(socket, &name, sizeof name, &target);
    target.dual_stack = is_ipv6_wildcard(&target) && socket_option(socket, IPPROTO_IPV6, IPV6_V6ONLY) != 1;
    return target;
}

/* A rule for port 0 covers whichever port the kernel has chosen. */
static struct net_target as_bound(struct net_target target)
{
    struct net_target any_port = target;
    any_port.port = 0;
    return decide_address(OP_BIND, any_port) == ALLOWED ? any_port : target;
}

/* Another thread can make the socket lose the address that was checked, and listen then takes the wildcard
 * address. So the address is checked again once the socket listens, when
 * it can no longer change. A socket that listens already was checked then, or was inherited. */
int64_t address_listen(const struct socket *socket, int32_t backlog)
{
    const struct net_target before = local_address(socket);
    const bool listened = socket_option(socket, SOL_SOCKET, SO_ACCEPTCONN) == 1;
    struct net_target target = before;
    target.dual_stack = false;
    target = as_bound(target);
    int64_t result = listened ? 0 : enforce(OP_BIND, &(struct target){.address = &target});
    if (result == 0 && !listened)
        limit_to_ipv6(socket, target);
    hosts_note_listener(socket, &before); /* a client may come before the call has returned */
    if (result < 0 || (result = AS_MONITOR(SYS_listen, socket->fd, backlog)) < 0)
        return result;

    target = local_address(socket);
    hosts_note_listener(socket, &target);
    if (listened && target.port == before.port && target.dual_stack == before.dual_stack &&
        memcmp(target.address, before.address, sizeof target.address) == 0)
        return 0;
    target = as_bound(target);
    if (decide_address(OP_BIND, target) < DENIED)
        return 0;
    AS_MONITOR(SYS_shutdown, socket->fd, SHUT_RD);
    return enforce(OP_BIND, &(struct target){.address = &target});
}
