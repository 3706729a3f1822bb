/* The monitor's part in the rules that name no fixed address: host names and tcp:self.
 *
 * The supervisor knows which addresses a name has had and who listens where, so the monitor asks it about
 * each address that no numeric rule covers. What the program sends to port 53 goes to the
 * supervisor's resolver instead. Without an answer from the supervisor, nothing is allowed. */
#ifndef LZBOX_MONITOR_CALLS_HOST_NAMES_H
#define LZBOX_MONITOR_CALLS_HOST_NAMES_H

#include "monitor/calls/socket.h"

/* Checks the destination of a connect or a send. It may change `target` to the address that the call must
 * use. `from` is where the program has the address, or 0 for a send. Returns 0 or a negative errno. */
int64_t hosts_check_destination(const struct socket *socket, struct net_target *target, uint64_t from);

/* Tells the supervisor that a TCP socket of the sandbox listens at `target`, or is about to. */
void hosts_note_listener(const struct socket *socket, const struct net_target *target);

/* If `target` is the resolver, replaces it by the name server that descriptor `fd` meant, and returns true.
 */
bool hosts_disguise_resolver(int32_t fd, struct net_target *target);

#endif
