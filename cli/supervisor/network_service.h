/* The service behind the rules that name no fixed address. It answers the requests of abi/network_request.h,
 * from the resolver's address book and from the list of the sandbox's listeners. */
#ifndef LZBOX_CLI_SUPERVISOR_NETWORK_SERVICE_H
#define LZBOX_CLI_SUPERVISOR_NETWORK_SERVICE_H

#include "abi/network_request.h"
#include "cli/supervisor/supervisor.h"

/* Appends the service if the run needs it, and says in `services` what the monitors are to ask. It adds to
 * `rules`, which must last. A run that learns always has the resolver, so that it learns names. */
bool network_service_add(struct context *context, struct rules *rules, bool permissive,
                         struct supervision *supervision, struct network_services *services);

#endif
