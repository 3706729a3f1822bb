/* Any bytes, as a query from the sandbox and as a server's reply, are read within their bounds. */
#include "cli/supervisor/dns.h"
#include "cli/profile/host_rule.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void count(void *state, const uint8_t address[16])
{
    *(size_t *)state += address[0] + address[15];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct dns_query query;
    uint8_t reply[NS_PACKETSZ];
    size_t sum = 0;
    dns_each_address(data, size, count, &sum);
    if (!dns_read_query(data, size, &query))
        return 0;
    const size_t length = dns_write_empty(&query, ns_r_nxdomain, false, reply);
    if (length > size || !dns_adopt_reply(&query, reply, length))
        abort();
    if (host_name_normalise(query.name, false) == NULL &&
        query.name[strspn(query.name, "abcdefghijklmnopqrstuvwxyz0123456789-_.")] != '\0')
        abort();
    return 0;
}
