/* Reads and writes DNS messages. A query comes from the sandbox, and may hold anything. */
#ifndef LZBOX_CLI_SUPERVISOR_DNS_H
#define LZBOX_CLI_SUPERVISOR_DNS_H

#include <arpa/nameser.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dns_query {
    char name[NS_MAXDNAME]; /* as text, with odd bytes escaped */
    uint16_t type;
    const uint8_t *bytes;
    size_t length; /* of the header and the question, which is at most NS_PACKETSZ */
};

/* Returns false unless the message is a standard query with one question, of the Internet class. */
bool dns_read_query(const uint8_t *bytes, size_t size, struct dns_query *query);

/* Writes a reply that has no records, and returns its length. */
size_t dns_write_empty(const struct dns_query *query, ns_rcode code, bool truncated, uint8_t *reply);

/* Makes a server's reply to the same question into the reply to this query. Returns false if it is too short.
 */
bool dns_adopt_reply(const struct dns_query *query, uint8_t *reply, size_t size);

/* Calls `take` with each address in the answer section, in the form of struct net_target. */
void dns_each_address(const uint8_t *reply, size_t size, void (*take)(void *state, const uint8_t address[16]),
                      void *state);

#endif
