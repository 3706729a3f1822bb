#include "cli/supervisor/network_service.h"

#include "cli/profile/host_rule.h"
#include "cli/supervisor/listeners.h"
#include "cli/supervisor/resolver.h"

#include <string.h>

struct network_service {
    const struct rules *rules;
    struct resolver resolver; /* its port is 0 if the run has none */
    struct listeners listeners;
};

static bool start(struct context *context, void *state, struct ring *ring, struct reports *reports)
{
    struct network_service *service = state;
    (void)ring;
    return service->resolver.port == 0 || resolver_start(context, &service->resolver, reports);
}

static enum network_answer may_connect(struct network_service *service, struct network_request *request)
{
    struct net_target target = {request->kind == NET_TCP ? NET_TCP : NET_UDP, .port = request->port};
    memcpy(target.address, request->address, sizeof target.address);
    if (service->resolver.port != 0 &&
        address_book_allows(&service->resolver.book, service->rules, &target, request->host))
        return NETWORK_ALLOWED;
    return host_rule_find(service->rules, NULL, &target) != NULL
               ? listeners_check(&service->listeners, target.address, target.port)
               : NETWORK_DENIED;
}

/* A name server of the program's own choosing is left alone if a rule allows it, or if the run is to learn
 * one. */
static bool takes_over(const struct network_service *service, const struct network_request *request)
{
    return (request->question == NETWORK_MUST_RESOLVE && service->rules->resolver_origin != NULL) ||
           resolver_is_machines_server(request->address);
}

static int64_t answer(void *state, void *bytes, size_t size)
{
    struct network_service *service = state;
    struct network_request *request = bytes;
    if (size != sizeof *request)
        return NETWORK_DENIED;
    struct listener listener = {
        .port = request->port, .inode = request->inode, .dual_stack = request->dual_stack != 0};
    switch (request->question) {
    case NETWORK_MAY_CONNECT:
        return may_connect(service, request);
    case NETWORK_WILL_LISTEN:
        memcpy(listener.address, request->address, sizeof listener.address);
        listeners_add(&service->listeners, &listener);
        return NETWORK_ALLOWED;
    case NETWORK_MAY_RESOLVE:
    case NETWORK_MUST_RESOLVE:
        service->resolver.asker = request->pid;
        return takes_over(service, request) ? NETWORK_ALLOWED : NETWORK_DENIED;
    default:
        return NETWORK_DENIED;
    }
}

bool network_service_add(struct context *context, struct rules *rules, bool permissive,
                         struct supervision *supervision, struct network_services *services)
{
    const bool resolves = rules->resolver_origin != NULL || supervision->reports.learner != NULL;
    const bool self = host_rule_find(rules, NULL, &(struct net_target){.kind = NET_TCP}) != NULL;
    *services = (struct network_services){0};
    if ((!resolves && !self) || (rules->any & 1U << NET_CONNECT) != 0)
        return true;
    struct network_service *service = allocate(context, sizeof *service);
    service->rules = rules;
    if (resolves && !resolver_open(context, &service->resolver, rules, permissive))
        return false;
    if (self)
        listeners_add_inherited(&service->listeners, &supervision->inherited);
    *services = (struct network_services){service->resolver.port, self};
    APPEND(context, &supervision->services, (struct service){service, start, REQUEST_NETWORK, answer, NULL});
    return true;
}
