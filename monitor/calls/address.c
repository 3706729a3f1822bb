#include "monitor/calls/address.h"

#include "abi/settings.h"
#include "gate/call.h"
#include "gate/program.h"
#include "monitor/core/task.h"
#include "monitor/reports/report.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/un.h>

#define UNIX_PATH_OFFSET offsetof(struct sockaddr_un, sun_path)
#define UNIX_PATH_MAX (sizeof(struct sockaddr_un) - UNIX_PATH_OFFSET)
#define IPV6_LENGTH_LEAST offsetof(struct sockaddr_in6, sin6_scope_id)

static const uint8_t mapped_prefix[12] = {[10] = 0xff, [11] = 0xff};

bool internet_kind(int32_t family, int32_t type, int32_t protocol, enum net_kind *kind)
{
    *kind = type == SOCK_STREAM ? NET_TCP : NET_UDP;
    if (family != AF_INET && family != AF_INET6)
        return false;
    if (type == SOCK_STREAM)
        return protocol == 0 || protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP;
    return type == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP);
}

static enum decision decide_address(enum net_op op, const struct net_target *address)
{
    return decide(op == NET_BIND ? OP_BIND : OP_CONNECT, &(struct target){.address = address}).decision;
}

/* `denied_by` is NULL, or the rule that denies a link on the way to a Unix socket. */
static int64_t require_address(enum net_op op, const struct net_target *address, const char *denied_by)
{
    return enforce(
        op == NET_BIND ? OP_BIND : OP_CONNECT,
        &(struct target){.address = address, .blocked = denied_by != NULL, .blocked_by = denied_by});
}

enum decision address_decide_any(enum net_op op)
{
    return decide_address(op, &(struct net_target){.kind = NET_ANY});
}

int64_t address_require_family(int32_t family)
{
    const struct net_target target = {NET_FAMILY, .family = family};
    return policy_family_name(family) == NULL && decide_address(NET_CONNECT, &target) != ALLOWED
               ? -EAFNOSUPPORT
               : require_address(NET_CONNECT, &target, NULL);
}

static int32_t socket_option(int32_t fd, int32_t name)
{
    int32_t value = 0;
    socklen_t size = sizeof value;
    const int64_t result = AS_MONITOR(SYS_getsockopt, fd, SOL_SOCKET, name, &value, &size);
    return result < 0 ? (int32_t)result : value;
}

/* The call may sleep for long, and another thread may close the socket meanwhile, to end it. So the claim is
 * on a copy. Returns the socket's family. */
static int32_t hold_socket(struct address *address, int32_t fd)
{
    int64_t result = fd < 0 ? -EBADF : fd;
    if (result >= 0 && !task_alone()) {
        result = pin_own(&address->pin, AS_MONITOR(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 3));
        if (result == -EMFILE || result == -EINVAL)
            result = pin_use(&address->pin, fd) < 0 ? -EBADF : fd;
    }
    address->socket = (int32_t)result;
    return result < 0 ? (int32_t)result : socket_option(address->socket, SO_DOMAIN);
}

static bool socket_kind(int32_t fd, int32_t family, enum net_kind *kind)
{
    return internet_kind(family, socket_option(fd, SO_TYPE), socket_option(fd, SO_PROTOCOL), kind);
}

/* An IPv4 socket takes AF_UNSPEC for AF_INET, and an IPv6 socket takes AF_INET addresses too. */
static int64_t read_internet(const struct sockaddr_storage *given, uint32_t length, int32_t family,
                             struct net_target *target)
{
    const struct sockaddr_in *v4 = (const struct sockaddr_in *)given;
    const bool is_v4 = given->ss_family == AF_INET || (given->ss_family == AF_UNSPEC && family == AF_INET);
    if (length < (is_v4 || family == AF_INET ? sizeof *v4 : IPV6_LENGTH_LEAST))
        return -EINVAL;
    if (!is_v4 && (given->ss_family != AF_INET6 || family == AF_INET))
        return -EAFNOSUPPORT;
    target->port = __builtin_bswap16(v4->sin_port);
    memcpy(target->address, mapped_prefix, sizeof mapped_prefix);
    if (is_v4)
        memcpy(target->address + sizeof mapped_prefix, &v4->sin_addr, sizeof v4->sin_addr);
    else
        memcpy(target->address, &((const struct sockaddr_in6 *)given)->sin6_addr, sizeof target->address);
    return 0;
}

/* True if the sandbox may make a socket anywhere, or can put a link in no place on the way to `name`. */
static bool safe_to_walk_again(const char *text, const char *name)
{
    if (!paths_are_virtual() && address_decide_any(NET_BIND) < DENIED &&
        policy_writes_everywhere(settings.enforced))
        return true;
    if (strcmp(text, name) != 0)
        return false;
    for (size_t i = 1; name[i] != '\0'; i++)
        if (name[i] == '/' && (access_of(name, i, false) & (ACCESS_WRITE | ACCESS_ALIASED)) != 0)
            return false;
    return true;
}

static int64_t check_unix_path(struct address *address, enum net_op op, struct sockaddr_un *checked)
{
    char text[UNIX_PATH_MAX + 1];
    struct held_file *file = &address->file;
    format(text, sizeof text, "%.*s", (int32_t)(address->length - UNIX_PATH_OFFSET), checked->sun_path);
    int64_t result = op == NET_BIND ? held_parent(file, AT_FDCWD, text) : held_open(file, AT_FDCWD, text, 0);
    if (result < 0 || file->name[0] != '/')
        return result < 0 ? result : -ECONNREFUSED;
    result = require_address(
        op, &(struct net_target){.kind = NET_UNIX, .name = file->name, .name_length = file->length},
        file->denied_by);
    if (result == 0 && op == NET_BIND)
        result = held_require(file, OP_WRITE);
    /* getsockname and the peers see the text that bind was given, so keep it where that is safe. */
    if (result < 0 || (op == NET_BIND && safe_to_walk_again(text, file->name)))
        return result;

    char held[DESCRIPTOR_PATH_SIZE];
    char path[sizeof held + sizeof text];
    descriptor_path(file->pin.fd, held);
    const size_t length = format(path, sizeof path, "%s%s%s", held, op == NET_BIND ? "/" : "",
                                 op == NET_BIND ? file->last : "");
    if (length >= UNIX_PATH_MAX)
        return -ENAMETOOLONG;
    memcpy(checked->sun_path, path, length + 1);
    address->length = (uint32_t)(UNIX_PATH_OFFSET + length + 1);
    return 0;
}

static int64_t check_unix(struct address *address, enum net_op op, struct sockaddr_un *checked)
{
    if (address->length < UNIX_PATH_OFFSET || address->length > sizeof *checked ||
        checked->sun_family != AF_UNIX)
        return -EINVAL;
    const size_t length = address->length - UNIX_PATH_OFFSET;
    if (length > 0 && checked->sun_path[0] != '\0')
        return check_unix_path(address, op, checked);
    const struct net_target target = {
        .kind = NET_ABSTRACT, .name = checked->sun_path + 1, .name_length = length > 0 ? length - 1 : 0};
    return require_address(op, &target, NULL);
}

int64_t address_check(struct address *address, enum net_op op, int32_t fd, struct sockaddr_storage *checked,
                      uint64_t from, int32_t length, enum address_use use)
{
    address->socket = fd;
    address->length = length;
    if (length < 0 || (size_t)length > sizeof *checked)
        return -EINVAL;
    memset(checked, 0, sizeof *checked);
    if (!program_load(checked, from, length))
        return -EFAULT;
    const bool disconnects = op == NET_CONNECT && use == ADDRESS_CALL && checked->ss_family == AF_UNSPEC;
    if (length == 0 || (address_decide_any(op) == ALLOWED && checked->ss_family != AF_UNIX))
        return 0;

    const int32_t family = hold_socket(address, fd);
    struct net_target target = {0};
    if (family < 0)
        return family;
    if (family == AF_UNIX)
        return disconnects ? 0 : check_unix(address, op, (struct sockaddr_un *)checked);
    if (!socket_kind(address->socket, family, &target.kind))
        return address_require_family(family);
    if (target.kind == NET_TCP && use == ADDRESS_SEND)
        address->length = 0; /* TCP ignores it */
    if (disconnects || address->length == 0)
        return 0;
    const int64_t result = read_internet(checked, length, family, &target);
    return result < 0 ? result : require_address(op, &target, NULL);
}

int64_t address_check_listen(struct address *address, int32_t fd)
{
    address->socket = fd;
    if (address_decide_any(NET_BIND) == ALLOWED)
        return 0;
    const int32_t family = hold_socket(address, fd);
    struct net_target target = {0};
    if (family < 0 || family == AF_UNIX)
        return family < 0 ? family : 0;
    if (!socket_kind(address->socket, family, &target.kind))
        return address_require_family(family);
    if (target.kind == NET_UDP || socket_option(address->socket, SO_ACCEPTCONN) == 1)
        return 0;

    struct sockaddr_storage bound = {0};
    socklen_t length = sizeof bound;
    int64_t result = AS_MONITOR(SYS_getsockname, address->socket, &bound, &length);
    if (result == 0)
        result = read_internet(&bound, length, family, &target);
    struct net_target chosen_by_kernel = target;
    chosen_by_kernel.port = 0;
    return result < 0 || decide_address(NET_BIND, &chosen_by_kernel) == ALLOWED
               ? result
               : require_address(NET_BIND, &target, NULL);
}
