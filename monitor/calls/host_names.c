/* Sends DNS to the supervisor's resolver, and asks the supervisor about destinations. */
#include "monitor/calls/host_names.h"

#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/core/task.h"
#include "monitor/reports/audit_ring.h"
#include "runtime/string.h"

#include <netdb.h>
#include <sys/stat.h>

#define DNS_PORT 53
#define DISCARD_PORT 9

static const uint8_t loopback[16] = NET_IPV4_LOOPBACK;

/* The name server that each descriptor has last addressed. Resolvers drop an answer that comes from
 * elsewhere. No decision reads this, so it has no lock, and descriptors share entries. */
static struct name_server {
    uint8_t address[16];
    uint32_t scope;
} name_servers[64];

static int64_t ask(enum network_question question, const struct net_target *target,
                   struct network_request *request)
{
    request->question = question;
    request->kind = target->kind;
    request->port = target->port;
    request->pid = task_self()->pid;
    memcpy(request->address, target->address, sizeof request->address);
    const int64_t answer = audit_ring_ask(REQUEST_NETWORK, request, sizeof *request);
    request->host[sizeof request->host - 1] = '\0';
    return answer;
}

/* Resolvers sort a name's addresses by connecting a UDP socket to each, and send nothing. musl uses the last
 * port. Older versions of Go use the discard port, which counts where names can be resolved at all. glibc
 * uses the caller's port, but its address lies right after a result for a stream. The program can feign all
 * this, and gains only that a call fails without a report. */
static bool only_sorts(struct net_target target, uint64_t from)
{
    struct addrinfo result;
    const uint16_t port = target.port;
    target.port = DNS_PORT;
    if (target.kind != NET_UDP || from == 0)
        return false;
    return port == 0 || port == UINT16_MAX ||
           (port == DISCARD_PORT &&
            (settings.network.resolver_port != 0 || decide_address(OP_CONNECT, target) == ALLOWED)) ||
           (program_load(&result, from - sizeof result, sizeof result) && (uint64_t)result.ai_addr == from &&
            result.ai_socktype == SOCK_STREAM);
}

/* Returns false if the supervisor leaves that name server to the rules, or has ended and given up its port.
 */
static bool send_to_resolver(const struct socket *socket, struct net_target *target, enum decision decision)
{
    struct name_server *server = &name_servers[(uint32_t)socket->number % COUNT_OF(name_servers)];
    if (ask(decision == ALLOWED ? NETWORK_MAY_RESOLVE : NETWORK_MUST_RESOLVE, target,
            &(struct network_request){0}) != NETWORK_ALLOWED)
        return false;
    memcpy(server->address, target->address, sizeof server->address);
    server->scope = target->scope;
    memcpy(target->address, loopback, sizeof loopback);
    target->port = settings.network.resolver_port;
    return true;
}

bool hosts_disguise_resolver(int32_t fd, struct net_target *target)
{
    const struct name_server *server = &name_servers[(uint32_t)fd % COUNT_OF(name_servers)];
    if (target->port == 0 || target->port != settings.network.resolver_port ||
        memcmp(target->address, loopback, sizeof loopback) != 0)
        return false;
    memcpy(target->address, server->address, sizeof target->address);
    target->scope = server->scope;
    target->port = DNS_PORT;
    return true;
}

int64_t hosts_check_destination(const struct socket *socket, struct net_target *target, uint64_t from)
{
    enum decision decision = decide_address(OP_CONNECT, *target);
    const bool may_ask = !has_own_rules(OP_CONNECT); /* the supervisor knows only the program's rules */
    if (may_ask && target->port == DNS_PORT && settings.network.resolver_port != 0 &&
        send_to_resolver(socket, target, decision))
        return 0;
    /* A wildcard destination means loopback, unless the socket has another address. So it is made loopback.
     */
    const bool is_ipv6_any = memcmp(target->address, (uint8_t[16]){0}, sizeof target->address) == 0;
    if (is_ipv6_any || (decision != ALLOWED && memcmp(target->address, (uint8_t[16])NET_IPV4_ANY, 16) == 0)) {
        target->address[NET_IPV4_OFFSET] = is_ipv6_any ? 0 : 127;
        target->address[sizeof target->address - 1] = 1;
        decision = decision == ALLOWED ? ALLOWED : decide_address(OP_CONNECT, *target);
    }
    if (decision == ALLOWED)
        return 0;

    struct network_request request = {0};
    const int64_t answer = may_ask && (settings.network.resolver_port != 0 || settings.network.self)
                               ? ask(NETWORK_MAY_CONNECT, target, &request)
                               : NETWORK_DENIED;
    if (answer == NETWORK_ALLOWED || answer == NETWORK_NO_LISTENER)
        return answer == NETWORK_ALLOWED ? 0 : -ECONNREFUSED;
    if (only_sorts(*target, from))
        return decision < DENIED ? 0 : -EACCES;
    struct net_target named = *target;
    named.name = request.host;
    named.name_length = strlen(request.host);
    return enforce(OP_CONNECT, &(struct target){.address = &named});
}

void hosts_note_listener(const struct socket *socket, const struct net_target *target)
{
    struct stat status = {0};
    if (settings.network.self && target->port != 0 && AS_MONITOR(SYS_fstat, socket->fd, &status) == 0)
        ask(NETWORK_WILL_LISTEN, target,
            &(struct network_request){.dual_stack = target->dual_stack, .inode = status.st_ino});
}
