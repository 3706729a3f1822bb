/* Writes the filter as classic BPF: it copies both ends of the datagram to scratch memory, and tries each
 * rule. Rules that differ only in their port, or in one word of their address, share all other tests. */
#include "cli/profile/datagram_filter.h"

#include "runtime/page.h"
#include "runtime/string.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <string.h>

/* The kernel turns a filter into eBPF, and charges that to the socket's option memory, which is 20 KiB before
 * Linux 6.9. This many instructions of 8 bytes leave room for the expanded loads, and for other options. */
#define COST_MAX 2000U
#define COST_OF_A_RULE 32U /* at most */
#define GROUP_MAX 200U     /* a jump reaches only 255 instructions ahead */
#define WORDS 4U           /* of an address */

/* Of the version in the top four bits of an IP header, this one is set for 6 and clear for 4. */
#define VERSION_6 0x20U

/* The filter's scratch memory. It holds an address in the form of the rules, for each end of the datagram. */
enum { SOURCE = 0, DESTINATION = WORDS + 1, PORT = WORDS, IS_IPV6 = 2 * (WORDS + 1) };

/* Stands for the distance to the next rule until that is known. */
#define NEXT_RULE UINT8_MAX

struct writer {
    struct context *context;
    bool ports_only; /* the addresses of the rules are left out */
    filter_code code;
    size_t
        cost; /* in eBPF, where a comparison with a constant of 32 significant bits takes two instructions */
};

/* Holds if the masked word in that slot of the scratch memory is within the bounds. */
struct test {
    uint32_t slot, mask, low, high;
};

/* What one rule demands of a datagram. */
struct condition {
    struct test tests[2 + WORDS];
    size_t count;
    const struct origin *origin;
    bool written;
};

typedef LIST_OF(struct condition) condition_list;

static void emit(struct writer *writer, uint16_t code, uint32_t value, uint8_t if_true, uint8_t if_false)
{
    APPEND(writer->context, &writer->code, (struct sock_filter){code, if_true, if_false, value});
    writer->cost += BPF_CLASS(code) == BPF_JMP && value > INT32_MAX ? 2 : 1;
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
    emit(writer, BPF_LD | BPF_B | BPF_ABS, in_ip_header(0), 0, 0);
    emit(writer, BPF_ALU | BPF_AND | BPF_K, VERSION_6, 0, 0);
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

static struct condition condition_of(const struct address_rule *given, bool ports_only)
{
    static const uint8_t ipv4_any[16] = NET_IPV4_ANY;
    struct policy_address rule = as_on_the_wire(given->address);
    if (ports_only)
        rule.prefix = 0;
    const uint32_t end = rule.op == NET_BIND ? DESTINATION : SOURCE;
    const bool is_ipv4 =
        rule.prefix >= 8 * NET_IPV4_OFFSET && memcmp(rule.address, ipv4_any, NET_IPV4_OFFSET) == 0;
    struct condition condition = {
        {{end + PORT, UINT32_MAX, rule.low_port, rule.high_port}}, 1, &given->origin, false};
    if (is_ipv4 || rule.ipv6_only)
        condition.tests[condition.count++] =
            (struct test){IS_IPV6, UINT32_MAX, is_ipv4 ? 0 : VERSION_6, is_ipv4 ? 0 : VERSION_6};
    for (uint32_t i = is_ipv4 ? WORDS - 1 : 0; 32 * i < rule.prefix; i++) {
        const uint32_t mask = UINT32_MAX << (32 - lesser(rule.prefix - 32 * i, 32));
        uint32_t word = 0;
        memcpy(&word, rule.address + sizeof word * i, sizeof word);
        condition.tests[condition.count++] =
            (struct test){end + i, mask, ntohl(word) & mask, ntohl(word) & mask};
    }
    return condition;
}

/* True if the two conditions are equal, or differ only in the one value that test `index` wants. */
static bool differ_only_in(const struct condition *a, const struct condition *b, size_t index)
{
    for (size_t i = 0; i < a->count; i++) {
        struct test test = b->tests[i];
        if (i == index && test.low == test.high && a->tests[i].low == a->tests[i].high)
            test.low = test.high = a->tests[i].low;
        if (memcmp(&test, &a->tests[i], sizeof test) != 0)
            return false;
    }
    return a->count == b->count;
}

/* Returns the test in which the most conditions differ from `first`, and in no other. */
static size_t most_varied(const struct condition *first, const struct condition *end)
{
    size_t counts[COUNT_OF(first->tests)] = {0};
    size_t best = 0;
    for (size_t i = 0; i < first->count; i++) {
        for (const struct condition *other = first; other < end; other++)
            counts[i] += !other->written && differ_only_in(first, other, i);
        best = counts[i] > counts[best] ? i : best;
    }
    return best;
}

/* The test also passes for each of the `count` values in `others`. */
static void write_test(struct writer *writer, struct test test, const uint32_t *others, size_t count)
{
    emit(writer, BPF_LD | BPF_MEM, test.slot, 0, 0);
    if (test.mask != UINT32_MAX)
        emit(writer, BPF_ALU | BPF_AND | BPF_K, test.mask, 0, 0);
    for (size_t i = 0; i < count; i++)
        emit(writer, BPF_JMP | BPF_JEQ | BPF_K, others[i], (uint8_t)(count - i), 0);
    emit(writer, BPF_JMP | (test.low == test.high ? BPF_JEQ : BPF_JGE) | BPF_K, test.low, 0, NEXT_RULE);
    if (test.low != test.high)
        emit(writer, BPF_JMP | BPF_JGT | BPF_K, test.high, NEXT_RULE, 0);
}

/* Writes `first`, and the later conditions that can share its tests. Ends in a jump whose distance is still
 * to be filled in. */
static void write_group(struct writer *writer, struct condition *first, struct condition *end)
{
    const size_t start = writer->code.count;
    const size_t varied = most_varied(first, end);
    uint32_t others[GROUP_MAX];
    size_t count = 0;
    for (struct condition *other = first; other < end && count < GROUP_MAX; other++) {
        if (other->written || !differ_only_in(first, other, varied))
            continue;
        other->written = true;
        if (other->tests[varied].low != first->tests[varied].low)
            others[count++] = other->tests[varied].low;
    }
    for (size_t i = 0; i < first->count; i++)
        write_test(writer, first->tests[i], others, i == varied ? count : 0);
    emit(writer, BPF_JMP | BPF_JA, 0, 0, 0);
    for (size_t at = start; at < writer->code.count; at++) {
        struct sock_filter *step = &writer->code.items[at];
        const uint8_t distance = (uint8_t)(writer->code.count - at - 1);
        step->jt = step->jt == NEXT_RULE ? distance : step->jt;
        step->jf = step->jf == NEXT_RULE ? distance : step->jf;
    }
}

/* Returns NULL, or the origin of the rule at which the cost has passed `limit`. */
static const struct origin *write_rules(struct writer *writer, const struct rules *rules, size_t limit)
{
    condition_list conditions = {0};
    /* The addresses of a host name are not known yet, so its rule stands for its ports on any host. */
    for (size_t i = 0; i < rules_endpoint_count(rules); i++)
        if (rules_endpoint(rules, i)->address.kind == NET_UDP)
            APPEND(writer->context, &conditions, condition_of(rules_endpoint(rules, i), writer->ports_only));
    if (conditions.count > 0)
        read_headers(writer);
    for (size_t i = 0; i < conditions.count; i++) {
        if (!conditions.items[i].written)
            write_group(writer, &conditions.items[i], conditions.items + conditions.count);
        if (writer->cost > limit)
            return conditions.items[i].origin;
    }
    return NULL;
}

/* The limit leaves room for the resolver's rule, which is added later. */
void datagram_filter_warn(struct context *context, const struct rules *rules)
{
    const struct origin *surplus =
        rules->any != 0 ? NULL : write_rules(&(struct writer){.context = context}, rules, COST_MAX);
    if (surplus != NULL)
        fprintf(stderr,
                "lzbox: warning: %s: there are more udp: rules than the kernel's filter for a socket can "
                "hold, so datagrams "
                "can arrive from hosts that no rule covers; join some rules, with an address prefix or a "
                "range of ports\n",
                origin_text(context, surplus));
}

filter_code datagram_filter_compile(struct context *context, const struct rules *rules)
{
    struct writer writer = {.context = context};
    if (rules->any != 0)
        return (filter_code){0};
    if (write_rules(&writer, rules, COST_MAX + COST_OF_A_RULE) != NULL) {
        writer = (struct writer){.context = context, .ports_only = true};
        if (write_rules(&writer, rules, COST_MAX + COST_OF_A_RULE) != NULL)
            return (filter_code){0};
    }
    emit(&writer, BPF_RET | BPF_K, 0, 0, 0);
    for (size_t at = 0; at < writer.code.count; at++)
        if (writer.code.items[at].code == (BPF_JMP | BPF_JA))
            writer.code.items[at].k = (uint32_t)(writer.code.count - at - 1);
    emit(&writer, BPF_LD | BPF_IMM, 0, 0, 0);
    return writer.code;
}
