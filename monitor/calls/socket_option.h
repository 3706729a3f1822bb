/* The allow-lists of socket options and of control messages.
 *
 * Either can send a packet to an address that was not checked, or let one in, and each kernel adds more. So
 * on TCP, UDP and Unix sockets only known ones pass. Any other socket has needed a rule for its whole family,
 * or was inherited, and takes all of them. */
#ifndef LZBOX_MONITOR_CALLS_SOCKET_OPTION_H
#define LZBOX_MONITOR_CALLS_SOCKET_OPTION_H

#include "monitor/calls/socket.h"

/* Checks the control messages of a sendmsg, which the program must no longer be able to change. It may hold
 * the socket, and change the descriptors that are passed. Returns 0 or a negative errno. */
int64_t socket_check_control(struct socket *socket, uint8_t *control, size_t size);

#endif
