/* File and network rules with real paths: what the image and the Landlock ruleset are both made from. */
#ifndef LZBOX_CLI_RULES_H
#define LZBOX_CLI_RULES_H

#include "cli/context.h"
#include "policy/layout.h"

struct path_rule {
    const char *path;                   /* the literal prefix, in the form that policy_path takes */
    string_list parts;                  /* the components of the glob below it, if any */
    uint32_t grant, grant_here, remove; /* as in struct policy_effect */
    struct origin origin;
    string_list links; /* those followed on the way to `path` */
};

struct address_rule {
    struct policy_address address;
    const char *name; /* NET_ABSTRACT */
};

struct rules {
    LIST_OF(struct path_rule) paths;
    LIST_OF(struct address_rule) addresses;
    uint32_t any;          /* a bit per enum net_op */
    uint64_t families;     /* a bit per AF_ number */
    const char *last_real; /* the path resolved last: rules tend to share folders, and these hold no link */
};

#endif
