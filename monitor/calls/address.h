/* Checks a socket address as the kernel will read it on that very socket.
 *
 * The kernel gets the monitor's copy of the address, which the program can read but not change. Where the
 * kernel would reject the address, the copy is made into one that it must reject, and the call is still made.
 * So errors come in the kernel's order, and nothing rests on the monitor's guess that an address is bad. */
#ifndef LZBOX_MONITOR_CALLS_ADDRESS_H
#define LZBOX_MONITOR_CALLS_ADDRESS_H

#include "monitor/calls/socket.h"
#include "monitor/paths/held_file.h"

enum address_use {
    ADDRESS_BIND,
    ADDRESS_CONNECT,
    ADDRESS_SEND,
    ADDRESS_FAST_OPEN, /* a send with MSG_FASTOPEN, which connects a TCP socket */
};

struct address {
    enum address_use use;
    struct sockaddr_storage *copy; /* for the kernel: in checked_arguments(), or NULL, or UNREADABLE */
    int32_t length;
    int64_t missing;       /* the error of a path that leads nowhere, for which `copy` names NEVER_EXISTS */
    struct held_file file; /* a Unix socket's file or its folder, which `copy` may name through /proc */
};

static inline void address_drop(struct address *address)
{
    held_drop(&address->file);
}

/* Declares an address that ends with its scope. It leaves the file's name, which is large, uninitialised. */
#define ADDRESS(name, how, room, size)                                                                       \
    __attribute__((cleanup(address_drop))) struct address name;                                              \
    (name).use = (how), (name).copy = (room), (name).length = (size), (name).missing = -ENOENT,              \
    (name).file.pin = (struct pin)                                                                           \
    {                                                                                                        \
        0                                                                                                    \
    }

static inline enum operation address_operation(const struct address *address)
{
    return address->use == ADDRESS_BIND ? OP_BIND : OP_CONNECT;
}

/* Turns the result of the call into the program's. */
static inline int64_t address_outcome(const struct address *address, int64_t result)
{
    return result == -ENOENT ? address->missing : result;
}

/* Reads a TCP or UDP address. Returns false if it is too short for the socket, or of another family. */
bool address_read(const struct socket *socket, const struct sockaddr_storage *given, size_t length,
                  struct net_target *target);

/* Puts a target back into the address from which it was read. */
void address_write(struct sockaddr_storage *address, const struct net_target *target);

/* Copies the program's address at `from`, and checks it. It may hold the socket, and change `copy` and
 * `length`. Returns 0 if the call is to be made, and else a negative errno. */
int64_t address_check(struct address *address, struct socket *socket, uint64_t from);

/* Makes a TCP socket listen, if the rules allow the address that it has or that the kernel gives it. */
int64_t address_listen(const struct socket *socket, int32_t backlog);

#endif
