/* The network rules, from their text to the verdict. No socket is opened. */
#include "cli_fixture.h"

#include <arpa/inet.h>

static bool allows(enum net_op op, enum net_kind kind, const char *address, uint16_t port)
{
    struct net_target target = {.kind = kind, .port = port};
    if (strchr(address, ':') == NULL)
        address = format(&fixture.context, "::ffff:%s", address);
    assert_int_equal(inet_pton(AF_INET6, address, target.address), 1);
    return policy_network(fixture.policy, op, &target);
}

static bool connects(const char *address, uint16_t port)
{
    return allows(NET_CONNECT, NET_TCP, address, port);
}

static bool allows_name(enum net_op op, enum net_kind kind, const char *name)
{
    return policy_network(fixture.policy, op,
                          &(struct net_target){kind, .name = name, .name_length = strlen(name)});
}

static bool allows_family(uint32_t family)
{
    return policy_network(fixture.policy, NET_CONNECT, &(struct net_target){NET_FAMILY, .family = family});
}

TEST(protocol_direction_address_and_port_all_count)
{
    load("network: {connect: 'tcp:127.0.0.1:6379', bind: 'udp:*:8000-8099'}");
    assert_true(connects("127.0.0.1", 6379));
    assert_false(connects("127.0.0.1", 6380));
    assert_false(connects("127.0.0.2", 6379));
    assert_false(allows(NET_CONNECT, NET_UDP, "127.0.0.1", 6379));
    assert_false(allows(NET_BIND, NET_TCP, "127.0.0.1", 6379));
    assert_true(allows(NET_BIND, NET_UDP, "0.0.0.0", 8000));
    assert_true(allows(NET_BIND, NET_UDP, "::1", 8099));
    assert_false(allows(NET_BIND, NET_UDP, "::1", 7999));
    assert_false(allows(NET_BIND, NET_UDP, "::1", 8100));
}

TEST(prefixes)
{
    load("network: {connect: ['tcp:192.0.2.128/25:*', 'tcp:[2001:db8::]/33:1', 'tcp:[2001:db8::/32]:2',\n"
         "  'tcp:[::]/0:3', 'tcp:0.0.0.0/0:4', 'tcp:[::ffff:198.51.100.1]:5']}");
    assert_true(connects("192.0.2.255", 65535));
    assert_false(connects("192.0.2.127", 9));
    assert_true(connects("2001:db8:7fff::1", 1));
    assert_false(connects("2001:db8:8000::1", 1));
    assert_true(connects("2001:db8:8000::1", 2));
    assert_true(connects("::1", 3));
    assert_false(connects("127.0.0.1", 3));
    assert_true(connects("127.0.0.1", 4));
    assert_false(connects("::1", 4));
    assert_true(connects("198.51.100.1", 5));
}

TEST(unix_sockets)
{
    make_link("link", "run");
    load("network: {connect: ['unix:link/*.sock', 'unix:@bus-*'], bind: 'unix:own'}\nfiles: {deny: "
         "run/admin.sock}");
    assert_true(allows_name(NET_CONNECT, NET_UNIX, at("run/a.sock")));
    assert_false(allows_name(NET_CONNECT, NET_UNIX, at("run/admin.sock")));
    assert_false(allows_name(NET_BIND, NET_UNIX, at("run/a.sock")));
    assert_true(allows_name(NET_BIND, NET_UNIX, at("own")));
    assert_access("run/a.sock", 0);
    assert_true(allows_name(NET_CONNECT, NET_ABSTRACT, "bus-/1"));
    assert_false(allows_name(NET_CONNECT, NET_ABSTRACT, "bus"));
    assert_false(allows_name(NET_BIND, NET_ABSTRACT, "bus-1"));
}

TEST(families_and_any)
{
    load("network: {connect: 'family:netlink'}");
    assert_true(allows_family(AF_NETLINK));
    assert_false(allows_family(AF_PACKET));
    assert_false(allows_family(UINT32_MAX));
    assert_string_equal(policy_family_name(AF_NETLINK), "netlink");
    assert_null(policy_family_name(AF_UNSPEC));
    load("network: {bind: any, connect: any}");
    assert_true(allows_family(AF_PACKET));
    load("network: {bind: any}");
    assert_false(allows_family(AF_PACKET));
    assert_true(allows_family(AF_NETLINK));
    assert_true(allows_name(NET_BIND, NET_UNIX, "/x"));
    assert_false(policy_network_any(fixture.policy, NET_CONNECT));
    assert_false(connects("127.0.0.1", 1));
}

TEST(variables_in_addresses)
{
    load("vars: {PORT: 8080}\nnetwork: {connect: 'tcp:*:${PORT}'}");
    assert_true(connects("::1", 8080));
}

TEST(bad_rules)
{
    static const char *const cases[][2] = {
        {"tcp:80", "an address and a port"},
        {"tcp:[::1]", "an address and a port"},
        {"tcp:*:65536", "the port must be"},
        {"tcp:*:9-8", "the port must be"},
        {"tcp:*:", "the port must be"},
        {"tcp:*:+1", "the port must be"},
        {"tcp:::1:80", "in brackets"},
        {"tcp:[::1:80", "in brackets"},
        {"tcp:localhost:80", "host names"},
        {"tcp:10.0.0.0/33:80", "prefix length"},
        {"tpc:*:80", "did you mean 'tcp'?"},
        {"8080", "write tcp:ADDRESS:PORT"},
        {"family:netlnk", "did you mean 'netlink'?"},
        {"unix:", "the path is empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *error = try_text(format(&fixture.context, "network:\n  bind: '%s'", cases[i][0]));
        assert_contains(error, "p.yaml:2:9: ");
        assert_contains(error, cases[i][1]);
    }
}

TEST(bad_host_rules)
{
    static const char *const cases[][2] = {
        {"tcp:example.org", "an address and a port"},
        {"tcp:api.*.org:443", "stands alone at its start"},
        {"tcp:*example.org:443", "stands alone at its start"},
        {"tcp:a..org:443", "1 to 63 characters"},
        {"tcp:b\u00fccher.org:443", "xn--"},
        {"tcp:https://example.org:443", "no URL"},
        {"tcp:300.1.1.1:80", "numeric as in"},
        {"tcp:*.1:80", "four numbers"},
        {"tcp:self:80", "just tcp:self"},
        {"udp:self", "only as tcp:self"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *error = try_text(format(&fixture.context, "network:\n  connect: '%s'", cases[i][0]));
        assert_contains(error, "p.yaml:2:12: ");
        assert_contains(error, cases[i][1]);
    }
}

TEST(only_all_ephemeral_ports_cover_port_0)
{
    load("network: {bind: ['tcp:127.0.0.1:1024-65535', 'tcp:127.0.0.2:40000-40001']}");
    assert_true(allows(NET_BIND, NET_TCP, "127.0.0.1", 0));
    assert_false(allows(NET_BIND, NET_TCP, "127.0.0.1", 80));
    assert_false(allows(NET_BIND, NET_TCP, "127.0.0.2", 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(protocol_direction_address_and_port_all_count),
        FOLDER_TEST(prefixes),
        FOLDER_TEST(unix_sockets),
        FOLDER_TEST(families_and_any),
        FOLDER_TEST(variables_in_addresses),
        FOLDER_TEST(bad_rules),
        FOLDER_TEST(bad_host_rules),
        FOLDER_TEST(only_all_ephemeral_ports_cover_port_0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
