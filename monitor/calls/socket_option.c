/* setsockopt, and the control messages of sendmsg. */
#include "monitor/calls/socket_option.h"

#include "gate/program.h"
#include "gate/thread.h"
#include "monitor/calls/unix_socket.h"
#include "runtime/string.h"

#include <linux/tcp.h>
#include <linux/tls.h>
#include <netinet/in.h>
#include <netinet/udp.h>

#define LOOPBACK_INDEX 1 /* in every network namespace */
#define VALUE_MAX 512    /* no option whose value is checked reads more */

/* The C library's headers may lack these. */
#define SO_TS_OPT_ID 81
#define SO_RECEIVE_PRIORITY 82
#define SO_PASS_RIGHTS 83
#define SO_QUEUED_BYTES 84
#define IP_PORT_RANGE 51
#define IPV6_FLOW 11
#define IPV6_FLOW_MANAGER 32
#define IPV6_FLOW_SEND 33

enum effect {
    UNKNOWN,
    HARMLESS,
    ROUTES,    /* can carry a source route, which sends a packet to its first hop */
    INTERFACE, /* names the interface through which packets leave */
    JOINS,     /* joins a multicast group */
    FILTERS,   /* changes the socket's filter */
    NAMES,     /* makes the kernel give a Unix socket a name */
};

/* The options of one level that have one effect. A name of 0 ends the list. */
struct row {
    uint16_t level;
    uint8_t effect;
    uint8_t names[53];
};

/* clang-format off */
static const struct row options[] = {
    /* Not the options that attach an eBPF program, which could replace the monitor's filter. */
    {SOL_SOCKET, HARMLESS, {
        SO_REUSEADDR, SO_REUSEPORT, SO_KEEPALIVE, SO_LINGER, SO_SNDBUF, SO_RCVBUF, SO_SNDBUFFORCE, SO_RCVBUFFORCE,
        SO_RCVTIMEO_OLD, SO_SNDTIMEO_OLD, SO_RCVTIMEO_NEW, SO_SNDTIMEO_NEW, SO_RCVLOWAT, SO_SNDLOWAT, SO_BROADCAST,
        SO_DEBUG, SO_DONTROUTE, SO_OOBINLINE, SO_NO_CHECK, SO_PRIORITY, SO_BSDCOMPAT, SO_PASSSEC, SO_MARK,
        SO_TIMESTAMP_OLD, SO_TIMESTAMPNS_OLD, SO_TIMESTAMPING_OLD, SO_TIMESTAMP_NEW, SO_TIMESTAMPNS_NEW,
        SO_TIMESTAMPING_NEW, SO_RXQ_OVFL, SO_WIFI_STATUS, SO_PEEK_OFF, SO_NOFCS, SO_SELECT_ERR_QUEUE, SO_BUSY_POLL,
        SO_PREFER_BUSY_POLL, SO_BUSY_POLL_BUDGET, SO_MAX_PACING_RATE, SO_INCOMING_CPU, SO_ATTACH_REUSEPORT_CBPF,
        SO_DETACH_REUSEPORT_BPF, SO_CNX_ADVICE, SO_ZEROCOPY, SO_TXTIME, SO_BUF_LOCK, SO_RESERVE_MEM, SO_TXREHASH,
        SO_RCVMARK, SO_RECEIVE_PRIORITY, SO_PASS_RIGHTS, SO_QUEUED_BYTES}},
    /* Not TCP_REPAIR and its kin, which forge the state of a connection. Names 38 to 46 are those of TCP-AO,
     * and the bounds of the retransmission timer. */
    {IPPROTO_TCP, HARMLESS, {
        TCP_NODELAY, TCP_CORK, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_MAXSEG, TCP_SYNCNT, TCP_LINGER2,
        TCP_DEFER_ACCEPT, TCP_WINDOW_CLAMP, TCP_QUICKACK, TCP_CONGESTION, TCP_MD5SIG, TCP_MD5SIG_EXT,
        TCP_THIN_LINEAR_TIMEOUTS, TCP_THIN_DUPACK, TCP_USER_TIMEOUT, TCP_FASTOPEN, TCP_FASTOPEN_CONNECT,
        TCP_FASTOPEN_KEY, TCP_FASTOPEN_NO_COOKIE, TCP_NOTSENT_LOWAT, TCP_SAVE_SYN, TCP_ULP, TCP_INQ, TCP_TX_DELAY,
        38, 39, 40, 44, 45, 46}},
    /* Not the firewall's tables, IPsec policies or multicast routing. The multicast options here act only on
     * a group that has been joined, or on a destination that has been checked. */
    {IPPROTO_IP, HARMLESS, {
        IP_TOS, IP_TTL, IP_RECVOPTS, IP_RETOPTS, IP_PKTINFO, IP_MTU_DISCOVER, IP_RECVERR, IP_RECVTTL, IP_RECVTOS,
        IP_FREEBIND, IP_PASSSEC, IP_TRANSPARENT, IP_RECVORIGDSTADDR, IP_MINTTL, IP_CHECKSUM,
        IP_BIND_ADDRESS_NO_PORT, IP_RECVFRAGSIZE, IP_RECVERR_RFC4884, IP_PORT_RANGE, IP_MULTICAST_IF,
        IP_MULTICAST_TTL, IP_MULTICAST_LOOP, IP_MULTICAST_ALL, IP_DROP_MEMBERSHIP, IP_BLOCK_SOURCE,
        IP_UNBLOCK_SOURCE, IP_DROP_SOURCE_MEMBERSHIP, IP_MSFILTER, MCAST_BLOCK_SOURCE, MCAST_UNBLOCK_SOURCE,
        MCAST_LEAVE_GROUP, MCAST_LEAVE_SOURCE_GROUP, MCAST_MSFILTER}},
    /* Likewise, and neither extension headers nor anycast addresses. */
    {IPPROTO_IPV6, HARMLESS, {
        IPV6_V6ONLY, IPV6_ADDRFORM, IPV6_TCLASS, IPV6_UNICAST_HOPS, IPV6_MTU_DISCOVER, IPV6_MTU, IPV6_DONTFRAG,
        IPV6_RECVERR, IPV6_RECVERR_RFC4884, IPV6_RECVPKTINFO, IPV6_RECVHOPLIMIT, IPV6_RECVHOPOPTS, IPV6_RECVRTHDR,
        IPV6_RECVDSTOPTS, IPV6_RECVPATHMTU, IPV6_RECVTCLASS, IPV6_RECVORIGDSTADDR, IPV6_RECVFRAGSIZE,
        IPV6_2292PKTINFO, IPV6_2292HOPOPTS, IPV6_2292DSTOPTS, IPV6_2292RTHDR, IPV6_2292HOPLIMIT, IPV6_FLOW,
        IPV6_FLOW_SEND, IPV6_AUTOFLOWLABEL, IPV6_ADDR_PREFERENCES, IPV6_MINHOPCOUNT, IPV6_TRANSPARENT,
        IPV6_FREEBIND, IPV6_MULTICAST_IF, IPV6_MULTICAST_HOPS, IPV6_MULTICAST_LOOP, IPV6_MULTICAST_ALL,
        IPV6_LEAVE_GROUP, MCAST_BLOCK_SOURCE, MCAST_UNBLOCK_SOURCE, MCAST_LEAVE_GROUP, MCAST_LEAVE_SOURCE_GROUP,
        MCAST_MSFILTER}},
    /* Not UDP_ENCAP, which hands datagrams to a tunnel ahead of the filter. */
    {IPPROTO_UDP, HARMLESS, {UDP_CORK, UDP_NO_CHECK6_TX, UDP_NO_CHECK6_RX, UDP_SEGMENT, UDP_GRO}},
    {SOL_TLS, HARMLESS, {TLS_TX, TLS_RX, TLS_TX_ZEROCOPY_RO, TLS_RX_EXPECT_NO_PAD}},
    {SOL_SOCKET, FILTERS, {SO_ATTACH_FILTER, SO_DETACH_FILTER, SO_LOCK_FILTER}},
    {SOL_SOCKET, NAMES, {SO_PASSCRED, SO_PASS_PIDFD}},
    {SOL_SOCKET, INTERFACE, {SO_BINDTODEVICE, SO_BINDTOIFINDEX}},
    {IPPROTO_IP, INTERFACE, {IP_UNICAST_IF}},
    {IPPROTO_IPV6, INTERFACE, {IPV6_UNICAST_IF, IPV6_PKTINFO}},
    {IPPROTO_IP, JOINS, {IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP, MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP}},
    {IPPROTO_IPV6, JOINS, {IPV6_JOIN_GROUP, MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP}},
    {IPPROTO_IP, ROUTES, {IP_OPTIONS}},
    {IPPROTO_IPV6, ROUTES, {IPV6_RTHDR, IPV6_2292PKTOPTIONS, IPV6_FLOW_MANAGER}},
    {0},
};

static const struct row messages[] = {
    {SOL_SOCKET, HARMLESS, {
        SCM_RIGHTS, SCM_CREDENTIALS, SO_MARK, SO_PRIORITY, SO_TIMESTAMPING_OLD, SO_TIMESTAMPING_NEW, SO_TXTIME,
        SO_TS_OPT_ID}},
    {IPPROTO_IP, HARMLESS, {IP_TOS, IP_TTL}},
    {IPPROTO_IPV6, HARMLESS, {IPV6_TCLASS, IPV6_HOPLIMIT, IPV6_2292HOPLIMIT, IPV6_DONTFRAG, IPV6_FLOW}},
    {IPPROTO_UDP, HARMLESS, {UDP_SEGMENT}},
    {SOL_TLS, HARMLESS, {TLS_SET_RECORD_TYPE}},
    {IPPROTO_IP, INTERFACE, {IP_PKTINFO}},
    {IPPROTO_IPV6, INTERFACE, {IPV6_PKTINFO, IPV6_2292PKTINFO}},
    {IPPROTO_IP, ROUTES, {IP_RETOPTS}},
    {IPPROTO_IPV6, ROUTES, {IPV6_RTHDR, IPV6_2292RTHDR}},
    {0},
};
/* clang-format on */

/* An option or a control message. `value` holds at least `size` bytes that the program cannot change. */
struct setting {
    enum effect effect;
    int32_t level, name;
    const uint8_t *value;
    size_t size;
};

static enum effect effect_of(const struct row *row, int32_t level, int32_t name)
{
    for (; row->effect != UNKNOWN; row++)
        for (const uint8_t *listed = row->names; row->level == level && *listed != 0; listed++)
            if (*listed == name)
                return row->effect;
    return UNKNOWN;
}

/* Reads a part of the value. What the value lacks reads as 0, and the kernel then refuses it as too short. */
static void read_value(const struct setting *setting, size_t offset, void *to, size_t size)
{
    memset(to, 0, size);
    if (offset < setting->size)
        memcpy(to, setting->value + offset, lesser(size, setting->size - offset));
}

/* Given an interface, the kernel sends even a packet for 127.0.0.1 through it. That matters only while the
 * rules promise that nothing leaves the machine, so any rule for another address allows every interface. */
static int64_t check_interface(const struct setting *setting)
{
    const int32_t name = setting->name;
    uint32_t index = 0;
    const bool after_address = setting->level == IPPROTO_IPV6 && name != IPV6_UNICAST_IF;
    read_value(setting, after_address ? offsetof(struct in6_pktinfo, ipi6_ifindex) : 0, &index, sizeof index);
    if (setting->level == SOL_SOCKET && name == SO_BINDTODEVICE)
        index = (index & 0xff) == 0 || memcmp(&index, "lo", sizeof "lo") == 0 ? LOOPBACK_INDEX : UINT32_MAX;
    else if (name == (setting->level == IPPROTO_IP ? IP_UNICAST_IF : IPV6_UNICAST_IF))
        index = __builtin_bswap32(index);
    if (index <= LOOPBACK_INDEX ||
        decide_address(OP_CONNECT, (struct net_target){.kind = NET_REMOTE}) < DENIED)
        return 0;
    return refuse(EPERM, "the network rules name no address but loopback's",
                  "the choice of a network interface");
}

/* Joining announces the group on the network, and lets its datagrams in. */
static int64_t check_group(const struct setting *setting)
{
    const bool ipv6 = setting->level == IPPROTO_IPV6;
    const size_t size = ipv6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
    size_t offset = 0;
    if (setting->name == MCAST_JOIN_GROUP || setting->name == MCAST_JOIN_SOURCE_GROUP)
        offset = offsetof(struct group_req, gr_group) +
                 (ipv6 ? offsetof(struct sockaddr_in6, sin6_addr) : offsetof(struct sockaddr_in, sin_addr));
    struct net_target group = {NET_GROUP, .address = NET_IPV4_ANY};
    uint8_t *address = group.address + sizeof group.address - size;
    read_value(setting, offset, address, size);
    const bool is_group =
        ipv6 ? address[0] == 0xff : address[0] >> 4 == 0xe; /* the kernel refuses any other */
    return is_group ? enforce(OP_BIND, &(struct target){.address = &group}) : 0;
}

/* `error` is what a kernel that lacks the setting would answer. */
static int64_t check_setting(struct socket *socket, const struct setting *setting, int32_t error)
{
    const int64_t result = socket_hold(socket);
    /* A Unix socket refuses or ignores every level but its own. */
    if (result < 0 || socket->kind == NET_FAMILY ||
        (socket->kind == NET_UNIX && setting->level != SOL_SOCKET))
        return result;
    switch (setting->effect) {
    case UNKNOWN:
        return any_address_passes(OP_BIND) && any_address_passes(OP_CONNECT)
                   ? 0
                   : refuse(error, "the monitor does not know it", "%s %d at level %d",
                            error == EINVAL ? "control message" : "socket option", setting->name,
                            setting->level);
    case ROUTES:
        return setting->size == 0 || any_address_passes(OP_CONNECT)
                   ? 0
                   : refuse(EPERM, "a source route gets around network.connect, unless that is `any`",
                            "IP options");
    case INTERFACE:
        return check_interface(setting);
    case JOINS:
        return check_group(setting);
    default:
        return 0;
    }
}

int64_t sys_setsockopt(const struct call *call)
{
    const int32_t level = int_arg(call, 1);
    const int32_t name = int_arg(call, 2);
    struct setting setting = {effect_of(options, level, name), level, name, (const uint8_t *)call->arg[3],
                              (size_t)int_arg(call, 4)};
    if (setting.effect == HARMLESS || int_arg(call, 4) < 0)
        return pass(call);
    if (setting.effect == INTERFACE || setting.effect == JOINS) {
        setting.size = lesser(setting.size, VALUE_MAX);
        setting.value = checked_arguments();
        if (!program_load(checked_arguments(), call->arg[3], setting.size))
            return AS_PROGRAM(SYS_setsockopt, call->arg[0], level, name, UNREADABLE, setting.size);
    }
    SOCKET(socket, int_arg(call, 0));
    int64_t result = check_setting(&socket, &setting, ENOPROTOOPT);
    if (result < 0)
        return result;
    result = setting.effect == FILTERS
                 ? socket_change_filter(&socket, call)
                 : AS_PROGRAM(SYS_setsockopt, socket.fd, level, name, setting.value, setting.size);
    unix_update_filter(&socket);
    return result;
}

/* To the program a descriptor of the monitor's is not open, so the kernel is to answer EBADF. */
static void hide_own_descriptors(int32_t *passed, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        PIN(pin);
        if (passed[i] >= 0 && pin_use(&pin, passed[i]) < 0)
            passed[i] = -1;
    }
}

/* The kernel stops at a malformed message, as this does, and fails the call. */
int64_t socket_check_control(struct socket *socket, uint8_t *control, size_t size)
{
    int64_t result = 0;
    for (size_t at = 0; result == 0 && at + sizeof(struct cmsghdr) <= size;) {
        struct cmsghdr *item = (struct cmsghdr *)(control + at);
        if (item->cmsg_len < sizeof *item || item->cmsg_len > size - at)
            break;
        const struct setting setting = {effect_of(messages, item->cmsg_level, item->cmsg_type),
                                        item->cmsg_level, item->cmsg_type, CMSG_DATA(item),
                                        item->cmsg_len - sizeof *item};
        if (item->cmsg_level == SOL_SOCKET && item->cmsg_type == SCM_RIGHTS)
            hide_own_descriptors((int32_t *)CMSG_DATA(item), setting.size / sizeof(int32_t));
        if (setting.effect != HARMLESS)
            result = check_setting(socket, &setting, EINVAL);
        at += CMSG_ALIGN(item->cmsg_len);
    }
    return result;
}
