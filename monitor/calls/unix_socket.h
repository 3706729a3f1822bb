/* The names of Unix sockets: paths, abstract names, and the names that the kernel gives by itself.
 *
 * The kernel gives an unnamed socket that passes credentials an abstract name when it connects or sends. That
 * name needs the rule `unix:@`, as does binding to the empty name, before anyone but a peer can reach it. */
#ifndef LZBOX_MONITOR_CALLS_UNIX_SOCKET_H
#define LZBOX_MONITOR_CALLS_UNIX_SOCKET_H

#include "monitor/calls/address.h"

#define SO_PASS_PIDFD 76 /* SO_PASSPIDFD, which the C library's headers may lack */

/* The part of address_check for a held Unix socket. It leaves the path of a bind to unix_bind. */
int64_t unix_check_address(struct address *address, const struct socket *socket);

/* Binds a held Unix socket to an address that has passed address_check, and checks it if it is a path. */
int64_t unix_bind(struct address *address, const struct socket *socket);

/* Makes a Unix socket listen, if the rules allow its name. */
int64_t unix_listen(const struct socket *socket, int32_t backlog);

/* Makes a held Unix datagram socket drop everything while anyone could send to a name that the kernel has
 * given it or may give it. To be called after a change to its name, peer or options. It ignores other
 * sockets. */
void unix_update_filter(const struct socket *socket);

#endif
