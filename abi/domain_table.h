/* What the command tells the monitor of the domains. In the image it is followed by the entries' names, and
 * then by each domain's secrets, on pages of their own. */
#ifndef LZBOX_ABI_DOMAIN_TABLE_H
#define LZBOX_ABI_DOMAIN_TABLE_H

#include "gate/domain_switch.h"

#define DOMAIN_NAME_SIZE 64
#define DOMAIN_FUNCTION_SIZE 256

struct domain {
    char name[DOMAIN_NAME_SIZE];
    uint64_t start, end;            /* of its library */
    uint64_t self;                  /* its struct lz_domain_self, or 0 */
    uint64_t secrets, secrets_size; /* whole pages, at an offset into the table */
};

struct domain_table {
    uint32_t count, entry_count;
    struct domain domains[DOMAINS_MAX];
    struct domain_entry entries[];
};

#endif
