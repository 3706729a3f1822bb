/* What the monitor asks the supervisor about the rules that name no fixed address: host names and tcp:self.
 */
#ifndef LZBOX_ABI_NETWORK_REQUEST_H
#define LZBOX_ABI_NETWORK_REQUEST_H

#include <stdbool.h>
#include <stdint.h>

#define HOST_NAME_SIZE 256

/* The part of the settings that says which of these services the run has. */
struct network_services {
    uint16_t resolver_port; /* of UDP and TCP, on 127.0.0.1; 0 if there is no resolver */
    bool self;              /* the rule tcp:self */
};

enum network_question {
    NETWORK_MAY_CONNECT, /* to an address that no numeric rule covers */
    NETWORK_WILL_LISTEN, /* at the address, with the socket that has `inode` */
    /* Whether DNS for this name server is to go to the resolver. A numeric rule covers it, or none does. */
    NETWORK_MAY_RESOLVE,
    NETWORK_MUST_RESOLVE,
};

enum network_answer {
    NETWORK_DENIED, /* and so is any negative answer */
    NETWORK_ALLOWED,
    NETWORK_NO_LISTENER, /* under tcp:self, nobody at all listens on that loopback port */
};

struct network_request {
    uint32_t question;
    uint32_t kind;       /* NET_TCP or NET_UDP */
    uint8_t address[16]; /* as in struct net_target */
    uint16_t port;
    uint8_t dual_stack; /* a listener at [::] takes IPv4 clients too */
    int32_t pid;
    uint64_t inode;
    char host[HOST_NAME_SIZE]; /* comes back with the name that was last resolved to the address, if any */
};

#endif
