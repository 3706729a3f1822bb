/* The verdict on one socket address. */
#include "policy/glob.h"
#include "policy/walk.h"
#include "runtime/string.h"

static bool is_mapped(const uint8_t *address)
{
    static const uint8_t prefix[12] = {[10] = 0xff, [11] = 0xff};
    return memcmp(address, prefix, sizeof prefix) == 0;
}

static bool in_prefix(const struct policy_address *rule, const uint8_t *address)
{
    const uint32_t bytes = rule->prefix / 8U;
    const uint32_t bits = rule->prefix % 8U;
    if (memcmp(rule->address, address, bytes) != 0)
        return false;
    return bits == 0 || (rule->address[bytes] ^ address[bytes]) >> (8 - bits) == 0;
}

static bool matches(const struct policy *policy, const struct policy_address *rule,
                    const struct net_target *target)
{
    if (target->kind == NET_ABSTRACT)
        return glob_match_name(policy_text(policy, rule->name.first), rule->name.count, target->name,
                               target->name_length);
    return target->port >= rule->low_port && target->port <= rule->high_port &&
           in_prefix(rule, target->address) && !(rule->ipv6_only && is_mapped(target->address));
}

bool policy_network(const struct policy *policy, enum net_op op, const struct net_target *target)
{
    if (policy_network_any(policy, op))
        return true;
    if (target->kind == NET_FAMILY)
        return policy_family(policy, target->family);
    if (target->kind == NET_UNIX) {
        const uint32_t rights = effect_rights(walk_effect(policy, target->name, target->name_length));
        return (rights & (op == NET_BIND ? RIGHT_BIND : RIGHT_CONNECT)) != 0;
    }
    const struct policy_address *rules = POLICY_SECTION(policy, struct policy_address, addresses);
    for (uint32_t i = 0; i < policy->addresses.count; i++)
        if (rules[i].op == op && rules[i].kind == target->kind && matches(policy, &rules[i], target))
            return true;
    return false;
}

bool policy_network_any(const struct policy *policy, enum net_op op)
{
    return (policy->any & (1U << op)) != 0;
}

bool policy_family(const struct policy *policy, uint32_t family)
{
    return policy->any != 0 ||
           (family < POLICY_FAMILIES && (policy->families[family / 8] & (1U << (family % 8))) != 0);
}
