/* The profile's domains: their libraries, their secrets, and the table that tells the monitor of them. */
#ifndef LZBOX_CLI_LAUNCH_DOMAINS_H
#define LZBOX_CLI_LAUNCH_DOMAINS_H

#include "cli/launch/library.h"
#include "cli/profile/variables.h"

struct domains {
    text_buffer table;    /* a struct domain_table and what follows it, in whole pages; or empty */
    size_t first_library; /* theirs follow each other in the list of all libraries */
};

/* Reads every file, and adds the rules that keep the program from them. */
bool domains_load(struct context *context, const struct profile *profile, struct variables *variables,
                  struct rules *rules, module_list *libraries, struct domains *domains);

/* Copies the table into the image, once the libraries have their addresses. */
void domains_place(const struct domains *domains, const module_list *libraries, void *to);

#endif
