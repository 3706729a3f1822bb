/* Which of the machine's TCP listeners are the sandbox's, for the rule tcp:self.
 *
 * The monitors announce each of their sockets. The kernel's own list is read for every question, so a socket
 * that has been closed counts no more. Only the thread that answers requests uses this. */
#ifndef LZBOX_CLI_SUPERVISOR_LISTENERS_H
#define LZBOX_CLI_SUPERVISOR_LISTENERS_H

#include "abi/network_request.h"
#include "cli/profile/inherited.h"

/* The kernel reuses inode numbers, so the address is a part of a listener's identity. */
struct listener {
    uint8_t address[16];
    uint16_t port;
    uint64_t inode;
    bool dual_stack; /* at [::], it takes IPv4 clients too, or is not known to refuse them */
};

struct listeners {
    struct listener *items; /* from malloc */
    size_t count, capacity;
};

void listeners_add(struct listeners *own, const struct listener *listener);

/* Adds the listening sockets that the program starts with. */
void listeners_add_inherited(struct listeners *own, const inherited_list *inherited);

/* Allows a connection to a loopback address if every socket that could take it is the sandbox's. */
enum network_answer listeners_check(const struct listeners *own, const uint8_t address[16], uint16_t port);

#endif
