/* What the command tells the monitor of the domains. In the image it is followed by the entries' names, then
 * by each domain's secrets, on pages of their own, and last by the domains' policies. */
#ifndef LZBOX_ABI_DOMAIN_TABLE_H
#define LZBOX_ABI_DOMAIN_TABLE_H

#include "abi/keys.h"
#include "runtime/page.h"

#define DOMAIN_NAME_SIZE 64
#define DOMAIN_FUNCTION_SIZE 256
#define DOMAIN_ENTRIES_MAX 65536

/* A handle's low 16 bits are its entry's index. The rest is random, so that no slip leads to another. */
struct domain_entry {
    uint64_t handle, address;
    uint32_t pkru;
    uint16_t domain;
    uint16_t timed; /* 1 if the domain has a time limit */
    uint32_t name;  /* an offset into the table that holds it */
    int32_t via;    /* from `address` to the way in that the library's libc provides, or 0 */
};

/* Domains are numbered from 1; 0 stands for the program. */
static inline uint32_t domain_key(uint32_t domain)
{
    return KEY_SHARED + domain;
}

static inline uint32_t domain_pkru(uint32_t domain)
{
    return PKRU_PROGRAM & ~(UINT32_C(3) << 2 * domain_key(domain));
}

struct domain {
    char name[DOMAIN_NAME_SIZE];
    uint64_t start, end;            /* of its library */
    uint64_t self;                  /* its struct lz_domain_self, or 0 */
    uint64_t secrets, secrets_size; /* whole pages, at an offset into the table */
    uint64_t heap_size;
    uint32_t pkru;
    uint32_t exchange_key;   /* 0 unless it is confined */
    uint32_t ticks;          /* its time limit, in periods of the table's `tick`; or 0 */
    uint64_t policy;         /* at an offset into the table; 0 if it has the program's */
    uint32_t own_operations; /* a bit for each enum operation that its own rules decide */
};

struct domain_table {
    uint32_t count, entry_count;
    uint64_t tick; /* in nanoseconds: a quarter of the shortest time limit */
    struct domain domains[DOMAINS_MAX];
    struct domain_entry entries[];
};

#endif
