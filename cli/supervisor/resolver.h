/* The name server of the sandbox. It listens on a loopback port, to which the monitor sends the program's
 * DNS.
 *
 * For a name that a rule covers, it asks the machine's name servers with a query of its own making, so
 * nothing but the name and the type leaves the machine. It enters the addresses in its book before it
 * replies. Any other name does not exist, and is reported. */
#ifndef LZBOX_CLI_SUPERVISOR_RESOLVER_H
#define LZBOX_CLI_SUPERVISOR_RESOLVER_H

#include "cli/supervisor/address_book.h"
#include "cli/supervisor/reports.h"

#include <semaphore.h>

struct resolver {
    const struct rules *rules;
    bool permissive;
    int udp, tcp; /* both are bound to `port` */
    uint16_t port;
    struct address_book book;
    _Atomic int32_t asker; /* the process that has last addressed a name server, for reports */

    /* These are set in the supervisor. */
    struct reports *reports;
    sem_t free_threads;
};

/* Runs in the command. Opens the sockets, and adds the rules that let the sandbox reach them. */
bool resolver_open(struct context *context, struct resolver *resolver, struct rules *rules, bool permissive);

/* Runs in the supervisor, and starts the threads. */
bool resolver_start(struct context *context, struct resolver *resolver, struct reports *reports);

/* True if /etc/resolv.conf lists this name server. */
bool resolver_is_machines_server(const uint8_t address[16]);

#endif
