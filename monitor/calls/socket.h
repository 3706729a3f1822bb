/* A socket of the program that the monitor holds while it checks and makes a call, and the filters that keep
 * unwanted datagrams from it.
 *
 * What an address or an option means depends on the kind of socket, and another thread can replace the
 * descriptor at any time. So a handler that has asked for the kind makes its call on `fd`, never on the
 * program's number. A socket's type and protocol never change, but its addresses and options can. */
#ifndef LZBOX_MONITOR_CALLS_SOCKET_H
#define LZBOX_MONITOR_CALLS_SOCKET_H

#include "monitor/calls/handlers.h"
#include "monitor/core/pin.h"
#include "monitor/reports/decision.h"

#include <sys/socket.h>

/* A pointer that the kernel cannot follow. Passing it in place of one that the monitor could not follow lets
 * the kernel choose between EFAULT and the errors that come before it. */
#define UNREADABLE ((void *)UINTPTR_MAX)

/* A path that serves likewise for ENOENT. No process has the id 0. */
#define NEVER_EXISTS "/proc/0"

struct socket {
    int32_t number; /* the program's descriptor */
    int32_t fd;     /* the descriptor for the call; after socket_hold it may be a copy of the program's */
    bool held;      /* socket_hold has succeeded, and has filled in the rest */
    int32_t family, type, protocol;
    enum net_kind kind; /* NET_TCP, NET_UDP, NET_UNIX, or NET_FAMILY for any other socket */
    struct pin pin;
};

static inline void socket_drop(struct socket *socket)
{
    pin_drop(&socket->pin);
}

/* Declares a socket that is let go at the end of its scope. */
#define SOCKET(name, descriptor)                                                                             \
    __attribute__((cleanup(socket_drop))) struct socket name = {.number = (descriptor), .fd = (descriptor)}

/* Holds the socket, unless it is held already. Returns 0, -EBADF or -ENOTSOCK. */
int64_t socket_hold(struct socket *socket);

/* Returns the value of an integer option, or a negative errno. */
int32_t socket_option(const struct socket *socket, int32_t level, int32_t name);

/* Checks that the rules allow a socket of the kind NET_FAMILY. Returns 0 or a negative errno. */
int64_t socket_require_family(const struct socket *socket);

/* Makes a setsockopt that attaches, detaches or locks a filter, and keeps the monitor's filter in force. */
int64_t socket_change_filter(struct socket *socket, const struct call *call);

/* Asks the policy about an address, and reports nothing. */
static inline enum decision decide_address(enum operation op, struct net_target address)
{
    return decide(op, &(struct target){.address = &address}).decision;
}

/* True if the call may go on whatever its address is. */
static inline bool any_address_passes(enum operation op)
{
    return decide_address(op, (struct net_target){.kind = NET_ANY}) < DENIED;
}

#endif
