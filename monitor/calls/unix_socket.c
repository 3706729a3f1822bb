/* Checks the names of Unix sockets. A destination is checked by the file that it leads to, and the kernel
 * then gets a name under /proc that can lead nowhere else. */
#include "monitor/calls/unix_socket.h"

#include "monitor/calls/unix_bind.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <sys/un.h>

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)
#define PATH_SIZE (sizeof(struct sockaddr_un) - PATH_OFFSET)
#define AUTOMATIC_LENGTH 5 /* the kernel's own names are five hexadecimal digits */

static const struct net_target automatic_name = {NET_ABSTRACT, .name = ""};

static void read_path(const struct address *address, char text[PATH_SIZE + 1])
{
    format(text, PATH_SIZE + 1, "%.*s", (int32_t)(address->length - PATH_OFFSET),
           ((const struct sockaddr_un *)address->copy)->sun_path);
}

static int64_t require_file(enum operation op, const struct held_file *file)
{
    const struct net_target target = {NET_UNIX, .name = file->name, .name_length = file->length};
    return enforce(op, &(struct target){.address = &target,
                                        .blocked = file->denied_by != NULL,
                                        .blocked_by = file->denied_by});
}

static int64_t check_destination(struct address *address)
{
    struct sockaddr_un *copy = (struct sockaddr_un *)address->copy;
    struct held_file *file = &address->file;
    char text[PATH_SIZE + 1];
    read_path(address, text);
    int64_t result = held_open(file, AT_FDCWD, text, 0);
    address->length = sizeof *copy;
    memcpy(copy->sun_path, NEVER_EXISTS, sizeof NEVER_EXISTS);
    if (result < 0) { /* the kernel may have an error that comes before that of the path */
        address->missing = result;
        return 0;
    }
    result = file->name[0] == '/' ? require_file(OP_CONNECT, file) : -ECONNREFUSED;
    pin_detach(&file->pin);
    pin_hide(&file->pin); /* a message may name descriptors */
    descriptor_path(file->pin.fd, copy->sun_path);
    return result;
}

/* The kernel looks up no name that is malformed. */
static bool is_well_formed(const struct address *address)
{
    return address->length - PATH_OFFSET <= PATH_SIZE && address->copy->ss_family == AF_UNIX;
}

int64_t unix_check_address(struct address *address, const struct socket *socket)
{
    const struct sockaddr_un *copy = (const struct sockaddr_un *)address->copy;
    const size_t length = address->length - PATH_OFFSET;
    const bool binds = address->use == ADDRESS_BIND;
    /* A send on a socket with connections refuses or ignores the address. */
    if (!is_well_formed(address) || (length == 0 && !binds) ||
        (!binds && address->use != ADDRESS_CONNECT && socket->type != SOCK_DGRAM))
        return 0;
    if (copy->sun_path[0] != '\0')
        return binds ? 0 : check_destination(address);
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

/* The program can keep the filter out, by locking its own or by using up the socket's option memory. The
 * socket is then closed to all datagrams for good. */
static void set_muted(const struct socket *socket, bool muted)
{
    struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
    const struct sock_fprog program = {1, &drop};
    struct sock_filter present = {0};
    AS_MONITOR(SYS_getsockopt, socket->fd, SOL_SOCKET, SO_GET_FILTER, &present, &(socklen_t){1});
    if (muted == (memcmp(&present, &drop, sizeof drop) == 0))
        return;
    const int32_t change = muted ? SO_ATTACH_FILTER : SO_DETACH_FILTER;
    if (AS_MONITOR(SYS_setsockopt, socket->fd, SOL_SOCKET, change, &program, sizeof program) < 0 && muted)
        AS_MONITOR(SYS_shutdown, socket->fd, SHUT_RD);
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

int64_t unix_bind(struct address *address, const struct socket *socket)
{
    struct held_file *file = &address->file;
    char text[PATH_SIZE + 1] = "";
    int64_t result = 0;
    if (is_well_formed(address))
        read_path(address, text);
    if (text[0] != '\0' &&
        ((result = held_parent(file, AT_FDCWD, text)) < 0 || (result = require_file(OP_BIND, file)) < 0 ||
         (result = held_require(file, OP_WRITE)) < 0))
        return result;
    /* The filter goes first, since a client may send as soon as the name exists. */
    if (may_be_muted(socket) && naming_of(socket) == UNNAMED)
        set_muted(socket, false);
    return text[0] != '\0' ? unix_bind_path(socket->fd, file, text)
                           : AS_MONITOR(SYS_bind, socket->fd, address->copy, address->length);
}
