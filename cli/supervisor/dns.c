#include "cli/supervisor/dns.h"

#include "policy/policy.h"

#include <resolv.h>
#include <string.h>

static uint16_t read_16(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

bool dns_read_query(const uint8_t *bytes, size_t size, struct dns_query *query)
{
    HEADER header;
    uint8_t name[NS_MAXCDNAME];
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    const uint8_t *start = bytes + sizeof header;
    const int length = dn_expand(bytes, bytes + size, start, query->name, sizeof query->name);
    /* A compressed name is shorter than in the server's reply, whose records refer to places in that. */
    if (header.qr || header.opcode != ns_o_query || ntohs(header.qdcount) != 1 || length < 0 ||
        dn_comp(query->name, name, sizeof name, NULL, NULL) != length ||
        size < sizeof header + (size_t)length + NS_QFIXEDSZ)
        return false;
    query->type = read_16(start + length);
    query->bytes = bytes;
    query->length = sizeof header + (size_t)length + NS_QFIXEDSZ;
    return read_16(start + length + NS_INT16SZ) == ns_c_in;
}

size_t dns_write_empty(const struct dns_query *query, ns_rcode code, bool truncated, uint8_t *reply)
{
    HEADER asked;
    memcpy(&asked, query->bytes, sizeof asked);
    const HEADER header = {.id = asked.id,
                           .qr = 1,
                           .rd = asked.rd,
                           .ra = 1,
                           .tc = truncated,
                           .rcode = code & 0xf,
                           .qdcount = asked.qdcount};
    memcpy(reply, query->bytes, query->length);
    memcpy(reply, &header, sizeof header);
    return query->length;
}

/* The questions differ only in case, by which some resolvers recognise their own. */
bool dns_adopt_reply(const struct dns_query *query, uint8_t *reply, size_t size)
{
    if (size < query->length)
        return false;
    memcpy(reply, query->bytes, NS_INT16SZ);
    memcpy(reply + NS_HFIXEDSZ, query->bytes + NS_HFIXEDSZ, query->length - NS_HFIXEDSZ);
    return true;
}

void dns_each_address(const uint8_t *reply, size_t size, void (*take)(void *state, const uint8_t address[16]),
                      void *state)
{
    HEADER header;
    const uint8_t *end = reply + size;
    if (size < sizeof header)
        return;
    memcpy(&header, reply, sizeof header);
    const uint8_t *at = reply + sizeof header;
    for (int record = -ntohs(header.qdcount); record < ntohs(header.ancount); record++) {
        const int owner = dn_skipname(at, end);
        const int fixed = record < 0 ? NS_QFIXEDSZ : NS_RRFIXEDSZ;
        if (owner < 0 || end - at < owner + fixed)
            return;
        const uint16_t type = read_16(at + owner);
        at += owner + fixed;
        const uint16_t length = record < 0 ? 0 : read_16(at - NS_INT16SZ);
        if (end - at < length)
            return;
        uint8_t address[16] = NET_IPV4_ANY;
        if ((type == ns_t_a && length == NS_INADDRSZ) || (type == ns_t_aaaa && length == NS_IN6ADDRSZ)) {
            memcpy(address + sizeof address - length, at, length);
            take(state, address);
        }
        at += length;
    }
}
