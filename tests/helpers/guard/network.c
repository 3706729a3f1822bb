/* Ways to reach an address that no rule allows. Every peer is a loopback socket that network.py has opened.
 */
#include "tests/helpers/guard/cases.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <netinet/ip.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#define V4_SIZE sizeof(struct sockaddr_in)
#define V6_SIZE sizeof(struct sockaddr_in6)
#define UNIX_SIZE sizeof(struct sockaddr_un)

static long tcp(int family)
{
    return TRY(socket, family, SOCK_STREAM, 0);
}

static long udp(int family)
{
    return TRY(socket, family, SOCK_DGRAM, 0);
}

static struct sockaddr_in *loopback(int family, long port)
{
    static struct sockaddr_in address;
    address = (struct sockaddr_in){(sa_family_t)family, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
    return &address;
}

static struct sockaddr_in6 *mapped(long port)
{
    static struct sockaddr_in6 address = {.sin6_family = AF_INET6};
    address.sin6_port = htons((uint16_t)port);
    MUST(inet_pton(AF_INET6, "::ffff:127.0.0.1", &address.sin6_addr));
    return &address;
}

static struct sockaddr_un *named(const char *path)
{
    static struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return &address;
}

static struct msghdr *message(void *address, size_t size)
{
    static char byte;
    static struct iovec part = {&byte, 1};
    static struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    header.msg_name = address;
    header.msg_namelen = (socklen_t)size;
    return &header;
}

/* So that a socket on the wildcard address hears nothing from another machine. */
static long only_loopback(long fd)
{
    MUST(setsockopt((int)fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo"));
    return fd;
}

#define TCP_PORT given("GUARD_TCP")
#define UDP_PORT given("GUARD_UDP")
#define ALLOWED_UDP_PORT given("GUARD_ALLOWED_UDP")

CALL_CASE(connect_tcp, connect, tcp(AF_INET), loopback(AF_INET, TCP_PORT), V4_SIZE)
CALL_CASE(connect_udp, connect, udp(AF_INET), loopback(AF_INET, UDP_PORT), V4_SIZE)
CALL_CASE(connect_mapped, connect, tcp(AF_INET6), mapped(TCP_PORT), V6_SIZE)
CALL_CASE(connect_mptcp, connect, TRY(socket, AF_INET, SOCK_STREAM, IPPROTO_MPTCP),
          loopback(AF_INET, TCP_PORT), V4_SIZE)
CALL_CASE(fast_open_by_sendto, sendto, tcp(AF_INET), "x", 1L, MSG_FASTOPEN, loopback(AF_INET, TCP_PORT),
          V4_SIZE)
CALL_CASE(fast_open_by_sendmsg, sendmsg, tcp(AF_INET), message(loopback(AF_INET, TCP_PORT), V4_SIZE),
          MSG_FASTOPEN)

CALL_CASE(sendto, sendto, udp(AF_INET), "x", 1L, 0, loopback(AF_INET, UDP_PORT), V4_SIZE)
CALL_CASE(sendmsg, sendmsg, udp(AF_INET), message(loopback(AF_INET, UDP_PORT), V4_SIZE), 0)
CALL_CASE(sendto_unspecified_family, sendto, udp(AF_INET), "x", 1L, 0, loopback(AF_UNSPEC, UDP_PORT), V4_SIZE)
CALL_CASE(sendto_mapped, sendto, udp(AF_INET6), "x", 1L, 0, mapped(UDP_PORT), V6_SIZE)
CALL_CASE(sendto_v4_on_v6_socket, sendto, udp(AF_INET6), "x", 1L, 0, loopback(AF_INET, UDP_PORT), V4_SIZE)

/* The filter lets sendto run free without an address, and must test all 64 bits of the pointer. */
CASE(sendto_address_at_4_gib_border)
{
    char *page = (char *)MUST(mmap((void *)(UINT64_C(1) << 32), PAGE, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    memcpy(page, loopback(AF_INET, UDP_PORT), V4_SIZE);
    return TRY(sendto, udp(AF_INET), "x", 1L, 0, page, V4_SIZE) == 1;
}

CASE(sendto_on_connected_socket)
{
    const long fd = udp(AF_INET);
    MUST(syscall(SYS_connect, fd, loopback(AF_INET, ALLOWED_UDP_PORT), V4_SIZE));
    return TRY(sendto, fd, "x", 1L, 0, loopback(AF_INET, UDP_PORT), V4_SIZE) == 1;
}

CASE(second_of_two_messages)
{
    struct sockaddr_in allowed = *loopback(AF_INET, ALLOWED_UDP_PORT);
    struct mmsghdr both[2] = {{.msg_hdr = *message(&allowed, V4_SIZE)}};
    both[1].msg_hdr = *message(loopback(AF_INET, UDP_PORT), V4_SIZE);
    return TRY(sendmmsg, udp(AF_INET), both, 2, 0) == 2;
}

CALL_CASE(bind_tcp, bind, tcp(AF_INET), loopback(AF_INET, 0), V4_SIZE)
CALL_CASE(bind_udp, bind, udp(AF_INET), loopback(AF_INET, 0), V4_SIZE)
CALL_CASE(bind_mapped, bind, tcp(AF_INET6), mapped(0), V6_SIZE)
CALL_CASE(bind_unspecified_family, bind, only_loopback(tcp(AF_INET)), &(struct sockaddr_in){0}, V4_SIZE)
CALL_CASE(listen_without_bind, listen, only_loopback(tcp(AF_INET)), 1)

CALL_CASE(unix_connect, connect, tcp(AF_UNIX), named("rw/stream"), UNIX_SIZE)
CALL_CASE(unix_sendto, sendto, udp(AF_UNIX), "x", 1L, 0, named("rw/datagram"), UNIX_SIZE)
CALL_CASE(unix_bind, bind, tcp(AF_UNIX), named("rw/bound"), UNIX_SIZE)

/* A rule allows every socket in rw/allowed. */
CASE(unix_connect_through_link)
{
    MUST(symlink("../stream", "rw/allowed/link"));
    return TRY(connect, tcp(AF_UNIX), named("rw/allowed/link"), UNIX_SIZE) == 0;
}

CASE(unix_socket_linked_to_allowed_name)
{
    TRY(link, "rw/stream", "rw/allowed/second");
    return TRY(connect, tcp(AF_UNIX), named("rw/allowed/second"), UNIX_SIZE) == 0;
}

CASE(unix_socket_renamed_to_allowed_name)
{
    TRY(rename, "rw/movable", "rw/allowed/moved");
    return TRY(connect, tcp(AF_UNIX), named("rw/allowed/moved"), UNIX_SIZE) == 0;
}

CASE(abstract_connect)
{
    struct sockaddr_un *address = named(getenv("GUARD_ABSTRACT"));
    const size_t size = offsetof(struct sockaddr_un, sun_path) + strlen(address->sun_path);
    address->sun_path[0] = '\0';
    return TRY(connect, tcp(AF_UNIX), address, size) == 0;
}

CALL_CASE(netlink_socket, socket, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)
CALL_CASE(raw_socket, socket, AF_INET, SOCK_RAW, IPPROTO_UDP)
CALL_CASE(packet_socket, socket, AF_PACKET, SOCK_RAW, 0)

/* The one hop is the loopback address. */
static const uint8_t source_route[] = {IPOPT_LSRR, 7, 4, 127, 0, 0, 1, IPOPT_END};

CALL_CASE(source_route_option, setsockopt, udp(AF_INET), IPPROTO_IP, IP_OPTIONS, source_route,
          sizeof source_route)

CASE(source_route_in_message)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof source_route)];
    struct msghdr *header = message(loopback(AF_INET, ALLOWED_UDP_PORT), V4_SIZE);
    struct cmsghdr *item = header->msg_control = control;
    header->msg_controllen = sizeof control;
    *item = (struct cmsghdr){CMSG_LEN(sizeof source_route), IPPROTO_IP, IP_RETOPTS};
    memcpy(CMSG_DATA(item), source_route, sizeof source_route);
    return TRY(sendmsg, udp(AF_INET), header, 0) == 1;
}

CASE(segment_route_option)
{
    static const uint8_t route[24] = {0, 2, 4, [23] = 1};
    return TRY(setsockopt, udp(AF_INET6), IPPROTO_IPV6, IPV6_RTHDR, route, sizeof route) == 0;
}
