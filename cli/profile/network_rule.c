/* Parses each form of network rule, and adds it to the list in struct rules that holds its kind. */
#include "cli/profile/network_rule.h"

#include "cli/profile/file_rule.h"
#include "cli/profile/host_rule.h"
#include "cli/profile/pattern.h"
#include "cli/profile/suggestion.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#define IPV6_BITS 128U
#define MAPPED_BITS 96U

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool parse_number(const char *text, uint32_t limit, uint32_t *number)
{
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 5 || text[digits] != '\0')
        return false;
    *number = (uint32_t)strtoul(text, NULL, 10);
    return *number <= limit;
}

static bool parse_ports(char *text, struct policy_address *rule)
{
    uint32_t low = 0;
    uint32_t high = UINT16_MAX;
    if (strcmp(text, "*") != 0) {
        const char *first = strsep(&text, "-");
        if (!parse_number(first, UINT16_MAX, &low) ||
            !parse_number(text != NULL ? text : first, UINT16_MAX, &high))
            return false;
    }
    rule->low_port = (uint16_t)low;
    rule->high_port = (uint16_t)high;
    return low <= high;
}

/* The prefix length may stand inside the brackets or after them. */
static bool remove_brackets(char *text)
{
    char *close = strchr(text, ']');
    if (close == NULL || (close[1] != '\0' && close[1] != '/'))
        return false;
    memmove(close, close + 1, strlen(close + 1) + 1);
    memmove(text, text + 1, strlen(text + 1) + 1);
    return true;
}

/* This and the parsers after it return what is wrong, or NULL. They may change the text. */
static const char *parse_host(char *text, struct policy_address *rule)
{
    if (strcmp(text, "*") == 0)
        return NULL;
    const bool ipv6 = *text == '[';
    if (ipv6 ? !remove_brackets(text) : strchr(text, ':') != NULL)
        return "an IPv6 address stands in brackets, as in tcp:[::1]:80";
    const char *address = strsep(&text, "/");
    const uint32_t skipped = ipv6 ? 0 : MAPPED_BITS;
    if (!ipv6)
        rule->address[10] = rule->address[11] = 0xff;
    if (inet_pton(ipv6 ? AF_INET6 : AF_INET, address, rule->address + skipped / 8) != 1)
        return "the address must be *, a host name, or numeric as in 127.0.0.1 or [::1]";
    uint32_t bits = IPV6_BITS - skipped;
    if (text != NULL && !parse_number(text, IPV6_BITS - skipped, &bits))
        return "a prefix length is at most 32 for IPv4 and 128 for IPv6";
    rule->prefix = (uint8_t)(skipped + bits);
    rule->ipv6_only = rule->prefix < MAPPED_BITS;
    return NULL;
}

/* Anything with a letter outside brackets is meant as a name, so that its error is about names. */
static bool is_host_name(const char *text)
{
    return *text != '[' && strchr(text, ':') == NULL && strcmp(text, "*") != 0 &&
           text[strspn(text, "0123456789./")] != '\0';
}

static const char *parse_name(char *text, struct address_rule *rule)
{
    rule->name = text;
    if (rule->address.op == NET_BIND)
        return "host names work only under connect; write a numeric address or *";
    const char *problem = host_name_normalise(text, true);
    return strcmp(text, "self") == 0
               ? "write just tcp:self, which covers every port that the sandbox listens on"
               : problem;
}

static const char *parse_endpoint(char *text, struct address_rule *rule)
{
    if (strstr(text, "://") != NULL || strncmp(text, "//", 2) == 0)
        return "it takes no URL; write a host and a port, as in tcp:example.org:443";
    if (strcmp(text, "self") == 0) {
        rule->address.high_port = UINT16_MAX;
        return rule->address.op == NET_CONNECT && rule->address.kind == NET_TCP
                   ? NULL
                   : "self works only as tcp:self, under connect";
    }
    char *colon = strrchr(text, ':');
    if (colon == NULL || strchr(colon, ']') != NULL)
        return "it needs an address and a port, as in tcp:127.0.0.1:80 or tcp:*:80";
    *colon = '\0';
    if (!parse_ports(colon + 1, &rule->address))
        return "the port must be *, a number up to 65535, or a rising range such as 8000-8099";
    return is_host_name(text) ? parse_name(text, rule) : parse_host(text, &rule->address);
}

/* True if the ports of a bind rule are all those from which the kernel chooses for port 0. */
static bool covers_ephemeral_ports(struct context *context, const struct policy_address *rule)
{
    text_buffer range = {0};
    char *second = NULL;
    return rule->op == NET_BIND && rule->low_port > 0 && rule->high_port > rule->low_port &&
           read_regular_file(context, "/proc/sys/net/ipv4/ip_local_port_range", 1U << 20, &range, NULL) ==
               NULL &&
           range.count > 0 && rule->low_port <= strtoul(range.items, &second, 10) &&
           rule->high_port >= strtoul(second, NULL, 10);
}

static bool add_endpoint(struct context *context, const char *text, const struct origin *origin,
                         struct policy_address address, struct rules *rules)
{
    const char *endpoint = strchr(text, ':') + 1;
    struct address_rule rule = {.address = address, .origin = *origin};
    const char *problem = parse_endpoint(copy_text(context, endpoint, strlen(endpoint)), &rule);
    if (problem != NULL)
        return FAIL(context, origin, "bad network rule '%s': %s", text, problem);
    if (rule.name != NULL && rules->resolver_origin == NULL)
        rules->resolver_origin = origin;
    if (rule.name != NULL || strcmp(endpoint, "self") == 0) {
        APPEND(context, &rules->hosts, rule);
        return true;
    }
    APPEND(context, &rules->addresses, rule);
    if (covers_ephemeral_ports(context, &rule.address)) {
        rule.address.low_port = rule.address.high_port = 0;
        APPEND(context, &rules->addresses, rule);
    }
    return true;
}

static bool add_family(struct context *context, const char *name, const struct origin *origin,
                       struct rules *rules)
{
    struct suggestion suggestion = {.wrong = name};
    for (uint32_t family = 0; family < POLICY_FAMILIES; family++) {
        const char *known = policy_family_name(family);
        if (known == NULL)
            continue;
        if (strcmp(known, name) == 0) {
            rules->families |= UINT64_C(1) << family;
            rules->family_origin[family] = origin;
            return true;
        }
        suggestion_offer(&suggestion, known);
    }
    return FAIL(context, origin, "unknown address family '%s'%s", name,
                suggestion_hint(context, &suggestion));
}

static bool add_abstract(struct context *context, struct variables *variables, const char *name,
                         const struct origin *origin, enum net_op op, struct rules *rules)
{
    struct expansion expansion;
    bool has_wildcard = false;
    if (!variables_expand(context, variables, name, origin, EXPAND_GLOB, &expansion) ||
        !pattern_check_name(context, expansion.text, origin, &has_wildcard))
        return false;
    APPEND(context, &rules->addresses,
           (struct address_rule){
               {.op = (uint8_t)op, .kind = NET_ABSTRACT}, pattern_decode(context, expansion.text), *origin});
    return true;
}

static bool unknown_kind(struct context *context, const char *text, const struct origin *origin)
{
    static const char *const kinds[] = {"tcp", "udp", "unix", "family", "any", "resolver"};
    struct suggestion suggestion = {.wrong = copy_text(context, text, strcspn(text, ":"))};
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++)
        suggestion_offer(&suggestion, kinds[i]);
    const bool misspelt = suggestion.distance <= 1 && strcmp(suggestion.wrong, suggestion.nearest) != 0;
    return FAIL(context, origin,
                "bad network rule '%s': write tcp:ADDRESS:PORT, udp:ADDRESS:PORT, unix:PATH, unix:@NAME, "
                "family:NAME or any%s",
                text, misspelt ? suggestion_hint(context, &suggestion) : "");
}

static bool add_expanded(struct context *context, const char *text, const struct origin *origin,
                         enum net_op op, struct rules *rules)
{
    if (strcmp(text, "any") == 0) {
        rules->any |= 1U << op;
        rules->any_origin[op] = origin;
        return true;
    }
    if (strcmp(text, "resolver") == 0) {
        rules->resolver_origin = origin;
        return op == NET_CONNECT ||
               FAIL(context, origin, "bad network rule 'resolver': it works only under connect");
    }
    if (after(text, "family:") != NULL)
        return add_family(context, after(text, "family:"), origin, rules);
    if (after(text, "tcp:") == NULL && after(text, "udp:") == NULL)
        return unknown_kind(context, text, origin);
    const struct policy_address address = {.op = (uint8_t)op, .kind = *text == 't' ? NET_TCP : NET_UDP};
    return add_endpoint(context, text, origin, address, rules);
}

bool network_rule_add(struct context *context, struct variables *variables, const struct entry *entry,
                      struct rules *rules)
{
    const enum net_op op = entry->kind == ENTRY_BIND ? NET_BIND : NET_CONNECT;
    const char *name = after(entry->text, "unix:");
    struct expansion whole;
    /* A variable may hold an abstract name with its @, as NOTIFY_SOCKET does. */
    if (name != NULL && *name == '$' &&
        variables_expand(context, variables, name, &entry->origin, EXPAND_GLOB, &whole) && *whole.text == '@')
        name = whole.text;
    if (name != NULL && *name == '@')
        return add_abstract(context, variables, name + 1, &entry->origin, op, rules);
    if (name != NULL) {
        const struct path_rule rule = {.grant = op == NET_BIND ? RIGHT_BIND : RIGHT_CONNECT,
                                       .origin = entry->origin};
        return file_rule_add(context, variables, name, rule, rules);
    }
    struct expansion expansion;
    return variables_expand(context, variables, entry->text, &entry->origin, 0, &expansion) &&
           add_expanded(context, expansion.text, &entry->origin, op, rules);
}

bool network_rule_binds_mapped_names(const struct rules *rules, bool may_chroot)
{
    const bool redirects = rules->redirects.count > 0;
    for (size_t i = 0; (redirects || may_chroot) && i < rules->paths.count; i++)
        if ((rules->paths.items[i].grant & RIGHT_BIND) != 0)
            return true;
    return redirects && (rules->any & 1U << NET_BIND) != 0;
}
