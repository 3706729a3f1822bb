/* File and network rules with real paths: what the image and the Landlock ruleset are both made from. */
#ifndef LZBOX_CLI_PROFILE_RULES_H
#define LZBOX_CLI_PROFILE_RULES_H

#include "cli/base/context.h"
#include "policy/layout.h"

struct path_rule {
    const char *path;                   /* the literal prefix, in the form that policy/policy.h describes */
    string_list parts;                  /* the components of the glob below it, if any */
    uint32_t grant, grant_here, remove; /* as in struct policy_effect */
    uint32_t subject;                   /* the number of the domain that it is for, or 0 for the program */
    uint32_t missing; /* how many folders at the end of `path` do not exist, and may be made */
    bool guard;       /* protects lzbox itself, and so holds under --permissive too */
    struct origin origin;
    string_list links; /* those followed on the way to `path` */
};

struct address_rule {
    struct policy_address address;
    const char *name; /* the pattern of an abstract name, or of a host name */
    struct origin origin;
};

struct redirect_rule {
    const char *source, *target;
    string_list links; /* those followed on the way to the target */
    struct origin origin;
    bool both_ways, is_real; /* as in struct policy_redirect */
};

struct private_folder {
    const char *source, *target; /* the name that the program sees, and the host's */
    string_list links;           /* those followed on the way to the source */
    struct origin origin;
    string_list real; /* the paths below the source that stay the host's own */
    char *holder;     /* the folder around the target, once it has been made */
};

typedef LIST_OF(struct private_folder) private_list;

struct call_rule {
    enum call_verdict verdict;
    const struct origin *origin; /* of the rule that denies or allows it, if there is one */
};

struct rules {
    LIST_OF(struct path_rule) paths;
    LIST_OF(struct address_rule) addresses;
    LIST_OF(struct address_rule) hosts;   /* see host_rule.h; the one without a name is tcp:self */
    const struct origin *resolver_origin; /* of a host name or of the rule `resolver`; else NULL */
    LIST_OF(struct redirect_rule) redirects;
    private_list privates;
    LIST_OF(struct call_rule) calls; /* by number; empty if the profile restricts none */
    const struct origin *any_origin[2], *family_origin[POLICY_FAMILIES];
    /* `paths` holds the rules of the program and of all domains. These two say whose count, for files and for
     * Unix sockets; see rules_as_seen. */
    uint32_t file_subject, network_subject;
    bool hide_metadata;
    uint32_t any;          /* a bit per enum net_op */
    uint64_t families;     /* a bit per AF_ number */
    const char *last_real; /* the path resolved last: rules tend to share folders, and these hold no link */
};

/* What a path rule means in the policy of these rules. Another subject's rule gives and takes no right. But
 * what that subject can write is no more to be relied on than a file with a second name. */
static inline struct path_rule rules_as_seen(const struct rules *rules, struct path_rule rule)
{
    const bool is_socket = rule.grant != 0 && (rule.grant & ~(uint32_t)(RIGHT_BIND | RIGHT_CONNECT)) == 0;
    if (rule.guard || rule.subject == (is_socket ? rules->network_subject : rules->file_subject))
        return rule;
    const bool writes = (rule.grant & ACCESS_WRITE) != 0;
    rule.grant = writes ? ACCESS_ALIASED : rule.grant & ACCESS_ALIASED;
    rule.grant_here =
        (rule.grant_here & MARK_VISIBLE) | (writes && rule.parts.count == 0 ? MARK_WRITE_ROOT : 0);
    rule.remove = 0;
    rule.missing = 0;
    return rule;
}

/* Both lists of address rules as one, for the walls that go by ports and so cannot tell them apart. */
static inline size_t rules_endpoint_count(const struct rules *rules)
{
    return rules->addresses.count + rules->hosts.count;
}

static inline const struct address_rule *rules_endpoint(const struct rules *rules, size_t index)
{
    return index < rules->addresses.count ? &rules->addresses.items[index]
                                          : &rules->hosts.items[index - rules->addresses.count];
}

#endif
