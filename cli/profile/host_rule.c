/* Checks and matches host names, and reads /etc/hosts for the names in the rules. */
#include "cli/profile/host_rule.h"

#include "cli/profile/file_rule.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#define NAME_LENGTH_MAX 253
#define LABEL_LENGTH_MAX 63
#define HOSTS_SIZE_MAX (64U << 20)

const char *host_name_normalise(char *name, bool is_rule)
{
    size_t length = strlen(name);
    if (length > 1 && name[length - 1] == '.')
        name[--length] = '\0';
    if (length > NAME_LENGTH_MAX)
        return "a host name has at most 253 characters";
    for (size_t i = 0; i < length; i++)
        name[i] = (char)tolower((unsigned char)name[i]);
    for (const char *label = name + (is_rule && strncmp(name, "*.", 2) == 0 ? 2 : 0);; label += length + 1) {
        length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        if (label[length] == '*')
            return "a * in a host name stands alone at its start, as in *.example.org";
        if (label[length] != '.' && label[length] != '\0')
            return "a host name holds only ASCII letters, digits, -, _ and dots; write an international one "
                   "as xn--";
        if (length == 0 || length > LABEL_LENGTH_MAX)
            return "each part of a host name has 1 to 63 characters";
        if (label[length] == '\0')
            return strspn(label, "0123456789") < length
                       ? NULL
                       : "an IPv4 address is four numbers up to 255, as in 127.0.0.1";
    }
}

bool host_rule_covers(const struct address_rule *rule, const char *name)
{
    if (rule->name == NULL || rule->name[0] != '*')
        return rule->name != NULL && strcmp(rule->name, name) == 0;
    const char *suffix = rule->name + 1;
    return strlen(name) > strlen(suffix) && strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

const struct address_rule *host_rule_find(const struct rules *rules, const char *name,
                                          const struct net_target *target)
{
    for (size_t i = 0; i < rules->hosts.count; i++) {
        const struct address_rule *rule = &rules->hosts.items[i];
        if (rule->address.kind == target->kind && target->port >= rule->address.low_port &&
            target->port <= rule->address.high_port &&
            (name != NULL ? host_rule_covers(rule, name) : rule->name == NULL))
            return rule;
    }
    return NULL;
}

static void add_known_host(struct context *context, const char *address, const char *name,
                           struct rules *rules)
{
    for (size_t i = 0; i < rules->hosts.count; i++) {
        struct address_rule rule = rules->hosts.items[i];
        const bool ipv6 = strchr(address, ':') != NULL;
        memcpy(rule.address.address, (uint8_t[16])NET_IPV4_ANY, sizeof rule.address.address);
        if (!host_rule_covers(&rule, name) ||
            inet_pton(ipv6 ? AF_INET6 : AF_INET, address,
                      rule.address.address + (ipv6 ? 0 : NET_IPV4_OFFSET)) != 1)
            continue;
        rule.address.prefix = 8 * sizeof rule.address.address;
        rule.name = NULL;
        APPEND(context, &rules->addresses, rule);
    }
}

/* gethostent would give only the IPv4 lines. */
static void add_hosts_file(struct context *context, struct rules *rules)
{
    text_buffer text = {0};
    if (read_regular_file(context, "/etc/hosts", HOSTS_SIZE_MAX, &text, NULL) != NULL)
        return;
    for (char *rest = text.items; rest != NULL;) {
        char *line = strsep(&rest, "\n");
        char *place = NULL;
        const char *address = strtok_r(strsep(&line, "#"), " \t\r", &place);
        for (char *name = NULL; address != NULL && (name = strtok_r(NULL, " \t\r", &place)) != NULL;)
            if (host_name_normalise(name, false) == NULL)
                add_known_host(context, address, name, rules);
    }
}

bool host_rules_complete(struct context *context, struct rules *rules)
{
    static const char *const files[] = {"/etc/nsswitch.conf", "/etc/hosts",    "/etc/host.conf",
                                        "/etc/resolv.conf",   "/etc/gai.conf", "/etc/services",
                                        "/etc/protocols"};
    if (rules->resolver_origin == NULL)
        return true;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (!file_rule_add_literal(
                context, files[i],
                (struct path_rule){.grant = RIGHTS_READ, .origin = *rules->resolver_origin}, rules))
            return false;
    /* Resolvers know this name by themselves. */
    add_known_host(context, "127.0.0.1", "localhost", rules);
    add_known_host(context, "::1", "localhost", rules);
    add_hosts_file(context, rules);
    return true;
}
