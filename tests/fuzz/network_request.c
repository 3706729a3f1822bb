/* Any request to the network service gets one of its answers, and none opens an address that is not
 * loopback's. */
#include "cli/supervisor/network_service.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* With only tcp:self the service opens no socket. */
static const struct service *service_for_self(void)
{
    static struct context context;
    static struct rules rules;
    static struct supervision supervision;
    struct network_services services;
    if (supervision.services.count > 0)
        return supervision.services.items;
    APPEND(&context, &rules.hosts,
           (struct address_rule){.address = {NET_CONNECT, NET_TCP, .high_port = UINT16_MAX}});
    if (!network_service_add(&context, &rules, false, &supervision, &services) || !services.self)
        abort();
    return supervision.services.items;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct service *service = service_for_self();
    struct network_request request = {0};
    memcpy(&request, data, size < sizeof request ? size : sizeof request);
    const struct network_request asked = request;
    const int64_t answer =
        service->answer(service->state, &request, size > sizeof request ? 0 : sizeof request);
    if (answer < NETWORK_DENIED || answer > NETWORK_NO_LISTENER ||
        (asked.question == NETWORK_MAY_CONNECT && answer != NETWORK_DENIED &&
         !policy_is_loopback(asked.address)))
        abort();
    return 0;
}
