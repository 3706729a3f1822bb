/* Writes the filter as classic BPF: it copies both ends of the datagram to scratch memory, and tries each
 * rule. */
#include "cli/profile/datagram_filter.h"

#include "runtime/page.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <string.h>

/* The kernel charges a filter to its socket's option memory, which is 20 KiB before Linux 6.9. */
#define MAX_RULES 100U
#define WORDS 4U /* of an address */

/* The filter's scratch memory. It holds an address in the form of the rules, for each end of the datagram. */
enum { SOURCE = 0, DESTINATION = WORDS + 1, PORT = WORDS, IS_IPV6 = 2 * (WORDS + 1) };

/* Stands for the distance to the next rule until that is known. */
#define NEXT_RULE UINT8_MAX

struct writer {
    struct context *context;
    filter_code code;
};

static void emit(struct writer *writer, uint16_t code, uint32_t value, uint8_t if_true, uint8_t if_false)
{
    APPEND(writer->context, &writer->code, (struct sock_filter){code, if_true, if_false, value});
}

static void store(struct writer *writer, uint16_t load, uint32_t value, uint32_t slot)
{
    emit(writer, BPF_LD | load, value, 0, 0);
    emit(writer, BPF_ST, slot, 0, 0);
}

static uint32_t in_ip_header(size_t offset)
{
    return (uint32_t)SKF_NET_OFF + (uint32_t)offset;
}

static void store_ipv4(struct writer *writer, size_t offset, uint32_t end)
{
    store(writer, BPF_IMM, 0, end);
    store(writer, BPF_IMM, 0, end + 1);
    store(writer, BPF_IMM, UINT16_MAX, end + 2);
    store(writer, BPF_W | BPF_ABS, in_ip_header(offset), end + 3);
}

static void read_headers(struct writer *writer)
{
    store(writer, BPF_H | BPF_ABS, offsetof(struct udphdr, source), SOURCE + PORT);
    store(writer, BPF_H | BPF_ABS, offsetof(struct udphdr, dest), DESTINATION + PORT);
    store_ipv4(writer, offsetof(struct iphdr, saddr), SOURCE);
    store_ipv4(writer, offsetof(struct iphdr, daddr), DESTINATION);
    /* Of the version in the top four bits, this one is set for 6 and clear for 4. */
    emit(writer, BPF_LD | BPF_B | BPF_ABS, in_ip_header(0), 0, 0);
    emit(writer, BPF_ALU | BPF_AND | BPF_K, 0x20, 0, 0);
    emit(writer, BPF_ST, IS_IPV6, 0, 0);
    emit(writer, BPF_JMP | BPF_JEQ | BPF_K, 0, 4 * WORDS, 0);
    for (uint32_t i = 0; i < WORDS; i++) {
        store(writer, BPF_W | BPF_ABS, in_ip_header(offsetof(struct ip6_hdr, ip6_src) + 4 * i), SOURCE + i);
        store(writer, BPF_W | BPF_ABS, in_ip_header(offsetof(struct ip6_hdr, ip6_dst) + 4 * i),
              DESTINATION + i);
    }
}

static bool is_group(const uint8_t *address)
{
    static const uint8_t ipv4_any[16] = NET_IPV4_ANY;
    const uint8_t *ipv4 = address + NET_IPV4_OFFSET;
    if (memcmp(address, ipv4_any, NET_IPV4_OFFSET) != 0)
        return address[0] == 0xff;
    return ipv4[0] >> 4 == 0xe || memcmp(ipv4, "\xff\xff\xff\xff", 4) == 0;
}

/* A socket on a wildcard address receives at every address, and one on port 0 at some port. Anyone may answer
 * a multicast or a broadcast. */
static struct policy_address as_on_the_wire(struct policy_address rule)
{
    static const uint8_t ipv4_any[16] = NET_IPV4_ANY;
    if (policy_rule_covers(&rule, (uint8_t[16]){0}) || (rule.op == NET_CONNECT && is_group(rule.address)))
        rule.prefix = 0;
    else if (policy_rule_covers(&rule, ipv4_any))
        rule.prefix = 8 * NET_IPV4_OFFSET;
    if (rule.op == NET_BIND && rule.low_port == 0)
        rule.high_port = UINT16_MAX;
    return rule;
}

/* Ends in a jump whose distance is still to be filled in. */
static void match_rule(struct writer *writer, struct policy_address rule)
{
    const uint32_t end = rule.op == NET_BIND ? DESTINATION : SOURCE;
    const size_t first = writer->code.count;
    emit(writer, BPF_LD | BPF_MEM, end + PORT, 0, 0);
    emit(writer, BPF_JMP | BPF_JGE | BPF_K, rule.low_port, 0, NEXT_RULE);
    emit(writer, BPF_JMP | BPF_JGT | BPF_K, rule.high_port, NEXT_RULE, 0);
    if (rule.ipv6_only) {
        emit(writer, BPF_LD | BPF_MEM, IS_IPV6, 0, 0);
        emit(writer, BPF_JMP | BPF_JEQ | BPF_K, 0, NEXT_RULE, 0);
    }
    for (uint32_t i = 0; 32 * i < rule.prefix; i++) {
        const uint32_t mask = UINT32_MAX << (32 - lesser(rule.prefix - 32 * i, 32));
        uint32_t word = 0;
        memcpy(&word, rule.address + sizeof word * i, sizeof word);
        emit(writer, BPF_LD | BPF_MEM, end + i, 0, 0);
        if (mask != UINT32_MAX)
            emit(writer, BPF_ALU | BPF_AND | BPF_K, mask, 0, 0);
        emit(writer, BPF_JMP | BPF_JEQ | BPF_K, ntohl(word) & mask, 0, NEXT_RULE);
    }
    emit(writer, BPF_JMP | BPF_JA, 0, 0, 0);
    for (size_t at = first; at < writer->code.count; at++) {
        struct sock_filter *step = &writer->code.items[at];
        const uint8_t distance = (uint8_t)(writer->code.count - at - 1);
        step->jt = step->jt == NEXT_RULE ? distance : step->jt;
        step->jf = step->jf == NEXT_RULE ? distance : step->jf;
    }
}

filter_code datagram_filter_compile(struct context *context, const struct rules *rules)
{
    struct writer writer = {.context = context};
    size_t count = 0;
    /* The addresses of a host name are not known yet, so its rule stands for its ports on any host. */
    for (size_t i = 0; i < rules_endpoint_count(rules); i++) {
        if (rules_endpoint(rules, i)->kind != NET_UDP)
            continue;
        if (count++ == 0)
            read_headers(&writer);
        match_rule(&writer, as_on_the_wire(*rules_endpoint(rules, i)));
    }
    if (rules->any != 0 || count > MAX_RULES)
        return (filter_code){0};
    emit(&writer, BPF_RET | BPF_K, 0, 0, 0);
    for (size_t at = 0; at < writer.code.count; at++)
        if (writer.code.items[at].code == (BPF_JMP | BPF_JA))
            writer.code.items[at].k = (uint32_t)(writer.code.count - at - 1);
    emit(&writer, BPF_LD | BPF_IMM, 0, 0, 0);
    return writer.code;
}
