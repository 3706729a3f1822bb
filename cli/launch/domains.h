/* The profile's domains: their libraries, their secrets, and the table that tells the monitor of them. */
#ifndef LZBOX_CLI_LAUNCH_DOMAINS_H
#define LZBOX_CLI_LAUNCH_DOMAINS_H

#include "abi/domain_table.h"
#include "cli/launch/library.h"
#include "cli/profile/variables.h"

struct planned_domain {
    const char *name;
    const struct domain_profile *profile;
    struct rules own;            /* for addresses and calls; its path rules are in the program's list */
    const struct policy *policy; /* after domain_rules_compile, if it has rules of its own */
};

struct domains {
    struct planned_domain each[DOMAINS_MAX];
    uint32_t count;
    uint32_t confined;    /* how many are */
    uint32_t pkru_change; /* as in struct machine */
    bool has_libc;        /* one of them has */
    text_buffer table;    /* a struct domain_table and what follows it, in whole pages; or empty */
    size_t first_library; /* theirs follow each other in the list of all libraries */
};

/* Reads every file, and adds the rules that keep the program from them. */
bool domains_load(struct context *context, const struct profile *profile, struct variables *variables,
                  struct rules *rules, module_list *libraries, struct domains *domains);

/* Copies the table into the image, once the libraries have their addresses. */
void domains_place(const struct domains *domains, const module_list *libraries, void *to);

#endif
