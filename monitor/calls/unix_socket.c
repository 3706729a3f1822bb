/* Checks the names of Unix sockets. A path is checked by the file that it leads to, and the kernel then gets
 * a name under /proc that can lead nowhere else. */
#include "monitor/calls/unix_socket.h"

#include "monitor/paths/held_file.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <sys/un.h>

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)
#define PATH_SIZE (sizeof(struct sockaddr_un) - PATH_OFFSET)
#define NEVER_EXISTS "/proc/0"
#define AUTOMATIC_LENGTH 5 /* the kernel's own names are five hexadecimal digits */

static const struct net_target automatic_name = {NET_ABSTRACT, .name = ""};

/* True if the sandbox may make a socket anywhere, or can put a link in no place on the way to `name`. */
static bool safe_to_walk_again(const char *text, const char *name)
{
    if (!paths_are_virtual() && any_address_passes(OP_BIND) && policy_writes_everywhere(policy_in_force()))
        return true;
    if (strcmp(text, name) != 0)
        return false;
    for (size_t i = 1; name[i] != '\0'; i++)
        if (name[i] == '/' && (access_of(name, i, false) & (ACCESS_WRITE | ACCESS_ALIASED)) != 0)
            return false;
    return true;
}

static int64_t set_path(struct address *address, const char *path)
{
    const size_t length = strlen(path);
    if (length >= PATH_SIZE)
        return -ENAMETOOLONG;
    memcpy(((struct sockaddr_un *)address->copy)->sun_path, path, length + 1);
    address->length = (int32_t)(PATH_OFFSET + length + 1);
    return 0;
}

/* Makes the address name the held file, or `last` in the held folder. */
static int64_t name_through_proc(struct address *address, const struct held_file *file, const char *last)
{
    char held[DESCRIPTOR_PATH_SIZE];
    char path[sizeof held + PATH_SIZE + 1];
    descriptor_path(file->pin.fd, held);
    format(path, sizeof path, "%s%s%s", held, *last != '\0' ? "/" : "", last);
    return set_path(address, path);
}

static int64_t check_path(struct address *address)
{
    const bool binds = address->use == ADDRESS_BIND;
    struct held_file *file = &address->file;
    char text[PATH_SIZE + 1];
    format(text, sizeof text, "%.*s", (int32_t)(address->length - PATH_OFFSET),
           ((struct sockaddr_un *)address->copy)->sun_path);
    int64_t result = binds ? held_parent(file, AT_FDCWD, text) : held_open(file, AT_FDCWD, text, 0);
    if (result == -ENOENT && !binds) /* the kernel may have an error that comes first */
        return set_path(address, NEVER_EXISTS);
    if (result < 0 || file->name[0] != '/')
        return result < 0 ? result : -ECONNREFUSED;
    const struct net_target target = {NET_UNIX, .name = file->name, .name_length = file->length};
    result = enforce(address_operation(address), &(struct target){.address = &target,
                                                                  .blocked = file->denied_by != NULL,
                                                                  .blocked_by = file->denied_by});
    if (result == 0 && binds)
        result = held_require(file, OP_WRITE);
    /* getsockname and the peers see the text that bind was given, so it is kept where that is safe. */
    if (result < 0 || (binds && safe_to_walk_again(text, file->name)))
        return result;
    return name_through_proc(address, file, binds ? file->last : "");
}

int64_t unix_check_address(struct address *address, const struct socket *socket)
{
    const struct sockaddr_un *copy = (const struct sockaddr_un *)address->copy;
    const size_t length = address->length - PATH_OFFSET;
    /* The kernel looks up no name that is malformed, and none in a send on a socket with connections. */
    const bool sends = address->use == ADDRESS_SEND || address->use == ADDRESS_FAST_OPEN;
    if (length > PATH_SIZE || copy->sun_family != AF_UNIX || (length == 0 && address->use != ADDRESS_BIND) ||
        (sends && socket->type != SOCK_DGRAM))
        return 0;
    if (copy->sun_path[0] != '\0')
        return check_path(address);
    const struct net_target target = {NET_ABSTRACT, .name = copy->sun_path + 1,
                                      .name_length = length > 0 ? length - 1 : 0};
    return enforce(address_operation(address), &(struct target){.address = &target});
}

enum naming { UNNAMED, NAMED_BY_KERNEL, NAMED };

/* A name that looks like one of the kernel's counts as NAMED if a rule covers it. */
static enum naming naming_of(const struct socket *socket)
{
    struct sockaddr_un name = {0};
    socklen_t length = sizeof name;
    AS_MONITOR(SYS_getsockname, socket->fd, &name, &length);
    if (length <= PATH_OFFSET)
        return UNNAMED;
    const struct net_target target = {NET_ABSTRACT, .name = name.sun_path + 1,
                                      .name_length = AUTOMATIC_LENGTH};
    return length == PATH_OFFSET + 1 + AUTOMATIC_LENGTH && name.sun_path[0] == '\0' &&
                   decide_address(OP_BIND, target) != ALLOWED
               ? NAMED_BY_KERNEL
               : NAMED;
}

/* A name never changes, but an unnamed socket could get one just before the call. */
int64_t unix_listen(const struct socket *socket, int32_t backlog)
{
    const enum naming naming = socket->type == SOCK_DGRAM ? NAMED : naming_of(socket);
    if (naming == UNNAMED)
        return -EINVAL;
    const int64_t result = naming == NAMED || socket_option(socket, SOL_SOCKET, SO_ACCEPTCONN) == 1
                               ? 0
                               : enforce(OP_BIND, &(struct target){.address = &automatic_name});
    return result < 0 ? result : AS_MONITOR(SYS_listen, socket->fd, backlog);
}

static bool is_exposed(const struct socket *socket)
{
    const enum naming naming = naming_of(socket);
    if (naming == NAMED || (naming == UNNAMED && socket_option(socket, SOL_SOCKET, SO_PASSCRED) != 1 &&
                            socket_option(socket, SOL_SOCKET, SO_PASS_PIDFD) != 1))
        return false;
    return AS_MONITOR(SYS_getpeername, socket->fd, NULL, &(socklen_t){0}) < 0;
}

static void set_muted(const struct socket *socket, bool muted)
{
    struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
    const struct sock_fprog program = {1, &drop};
    struct sock_filter present = {0};
    if (muted)
        AS_MONITOR(SYS_setsockopt, socket->fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);
    else if (AS_MONITOR(SYS_getsockopt, socket->fd, SOL_SOCKET, SO_GET_FILTER, &present, &(socklen_t){1}) ==
                 0 &&
             memcmp(&present, &drop, sizeof drop) == 0)
        AS_MONITOR(SYS_setsockopt, socket->fd, SOL_SOCKET, SO_DETACH_FILTER, &program, sizeof program);
}

static bool may_be_muted(const struct socket *socket)
{
    return socket->held && socket->kind == NET_UNIX && socket->type == SOCK_DGRAM &&
           decide_address(OP_BIND, automatic_name) >= DENIED;
}

void unix_update_filter(const struct socket *socket)
{
    if (may_be_muted(socket))
        set_muted(socket, is_exposed(socket));
}

/* The filter goes first, since a client may send as soon as the name exists. */
int64_t unix_bind(const struct address *address, const struct socket *socket)
{
    if (may_be_muted(socket) && naming_of(socket) == UNNAMED)
        set_muted(socket, false);
    return AS_MONITOR_WAIT(SYS_bind, socket->fd, address->copy, address->length);
}
