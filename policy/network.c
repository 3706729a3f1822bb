/* The verdict on one socket address. An IPv4 address is always held in its IPv4-mapped form, so one
 * comparison serves both families. The rules for addresses are few, and are searched one by one. */
#include "policy/glob.h"
#include "policy/walk.h"
#include "runtime/string.h"

#include <sys/socket.h>

#define ADDRESS_BITS 128U
#define BOTH_LISTS (1U << NET_BIND | 1U << NET_CONNECT)

static const uint8_t ipv4_any[16] = NET_IPV4_ANY;
static const uint8_t ipv6_any[16];

static bool is_ipv4(const uint8_t *address)
{
    return memcmp(address, ipv4_any, NET_IPV4_OFFSET) == 0;
}

bool policy_is_loopback(const uint8_t address[16])
{
    return is_ipv4(address) ? address[NET_IPV4_OFFSET] == 127
                            : memcmp(address, ipv6_any, 15) == 0 && address[15] == 1;
}

bool policy_rule_covers(const struct policy_address *rule, const uint8_t address[16])
{
    const uint32_t bytes = rule->prefix / 8U;
    const uint32_t bits = rule->prefix % 8U;
    return memcmp(rule->address, address, bytes) == 0 && !(rule->ipv6_only && is_ipv4(address)) &&
           (bits == 0 || (rule->address[bytes] ^ address[bytes]) >> (8 - bits) == 0);
}

/* True if the rule covers a TCP or UDP address other than loopback's. */
static bool is_remote(const struct policy_address *rule)
{
    const uint32_t loopback_bits = is_ipv4(rule->address) ? 8 * (NET_IPV4_OFFSET + 1) : ADDRESS_BITS;
    return rule->kind != NET_ABSTRACT && (rule->prefix < loopback_bits || !policy_is_loopback(rule->address));
}

static bool matches(const struct policy *policy, const struct policy_address *rule, enum net_op op,
                    const struct net_target *target)
{
    if (target->kind == NET_REMOTE)
        return is_remote(rule);
    if (rule->op != op || rule->kind != (target->kind == NET_GROUP ? NET_UDP : target->kind))
        return false;
    if (target->kind == NET_ABSTRACT)
        return glob_match_name(policy_text(policy, rule->name.first), rule->name.count, target->name,
                               target->name_length);
    /* A socket on the wildcard address receives from every group that anyone on the machine has joined. */
    if (target->kind == NET_GROUP)
        return policy_rule_covers(rule, target->address) ||
               policy_rule_covers(rule, is_ipv4(target->address) ? ipv4_any : ipv6_any) ||
               (policy_rule_covers(rule, ipv6_any) && !rule->ipv6_only);
    if (target->port < rule->low_port || target->port > rule->high_port)
        return false;
    /* A rule for exactly [::] names the socket that takes both families. A prefix does not. */
    return target->dual_stack ? policy_rule_covers(rule, ipv4_any) ||
                                    (policy_rule_covers(rule, ipv6_any) && !rule->ipv6_only)
                              : policy_rule_covers(rule, target->address);
}

/* Most other sockets send and receive with no address to check, so `any` must stand in both lists for them.
 * Netlink and the kernel's ciphers reach no network. */
static bool allows_family(const struct policy *policy, uint32_t family)
{
    if (policy->any == BOTH_LISTS || (policy->any != 0 && (family == AF_NETLINK || family == AF_ALG)))
        return true;
    return family < POLICY_FAMILIES && (policy->families[family / 8] & (1U << (family % 8))) != 0;
}

/* Some resolvers bind their socket as its first send would. Its filter still admits only replies. */
static bool only_prepares_to_send(const struct net_target *target)
{
    return target->kind == NET_UDP && target->port == 0 &&
           (memcmp(target->address, ipv4_any, sizeof ipv4_any) == 0 ||
            memcmp(target->address, ipv6_any, sizeof ipv6_any) == 0);
}

bool policy_network(const struct policy *policy, enum net_op op, const struct net_target *target)
{
    if (target->kind == NET_FAMILY)
        return allows_family(policy, target->family);
    if (target->kind == NET_ROUTES)
        return policy->resolves || allows_family(policy, target->family);
    if (policy->resolves && op == NET_BIND && only_prepares_to_send(target))
        return true;
    if (policy_network_any(policy, op) || (target->kind == NET_REMOTE && policy->any != 0))
        return true;
    if (target->kind == NET_PING)
        return allows_family(policy, target->family);
    if (target->kind == NET_UNIX) {
        const uint32_t rights = effect_rights(walk_effect(policy, target->name, target->name_length));
        return (rights & (op == NET_BIND ? RIGHT_BIND : RIGHT_CONNECT)) != 0;
    }
    const struct policy_address *rules = POLICY_SECTION(policy, struct policy_address, addresses);
    for (uint32_t i = 0; i < policy->addresses.count; i++)
        if (matches(policy, &rules[i], op, target))
            return true;
    return false;
}

bool policy_network_any(const struct policy *policy, enum net_op op)
{
    return (policy->any & (1U << op)) != 0;
}

const struct sock_filter *policy_datagram_filter(const struct policy *policy, size_t *length)
{
    *length = policy->datagram_filter.count;
    return POLICY_SECTION(policy, struct sock_filter, datagram_filter);
}
