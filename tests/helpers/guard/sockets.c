/* Ways to be reached at an address that no rule allows, or to get around the rules with an option. The test
 * runs in a network namespace of its own, and plays the stranger who calls when a case asks it to. */
#include "tests/helpers/guard/cases.h"

#include <arpa/inet.h>
#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>

#define ALLOWED_PORT 4000 /* of UDP, on 127.0.0.1 */
#define SERVER_PORT 5000
#define PATIENCE_MS 30 /* loopback delivers before the stranger's call returns */
#define RACE_ROUNDS 500
#define RACE_MS 250

/* The C library's headers may lack these. */
#define SO_PASS_PIDFD 76
#define IPV6_FLOW_MANAGER 32

#define OPTION(fd, level, name, ...) TRY(setsockopt, fd, level, name, &(__VA_ARGS__), sizeof(__VA_ARGS__))
#define ON ((int){1})

static int make(int family, int type)
{
    return (int)TRY(socket, family, type, 0);
}

static struct sockaddr_in ipv4(const char *address, int port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {inet_addr(address)}, {0}};
}

static long bind_ipv4(int fd, const char *address, int port)
{
    const struct sockaddr_in name = ipv4(address, port);
    return syscall(SYS_bind, fd, &name, sizeof name);
}

static long connect_ipv4(int fd, const char *address, int port)
{
    const struct sockaddr_in name = ipv4(address, port);
    return syscall(SYS_connect, fd, &name, sizeof name);
}

static void disconnect(int fd)
{
    MUST(syscall(SYS_connect, fd, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)));
}

/* Has the stranger call the socket's name, or its port on `host`. Returns whether the call arrived. */
static bool is_reached(int fd, const char *host)
{
    const int stranger = (int)given("GUARD_STRANGER");
    union {
        struct sockaddr_un local;
        struct sockaddr_in internet;
    } name;
    memset(&name, 0, sizeof name);
    int type = 0;
    MUST(getsockname(fd, (struct sockaddr *)&name, &(socklen_t){sizeof name}));
    MUST(getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}));
    if (name.local.sun_family == AF_UNIX)
        MUST(dprintf(stranger, "%d @%s 0", type, name.local.sun_path + 1));
    else
        MUST(dprintf(stranger, "%d %s %d", type, host, ntohs(name.internet.sin_port)));
    MUST(read(stranger, &(char){0}, 1));
    struct pollfd event = {fd, POLLIN, 0};
    return poll(&event, 1, PATIENCE_MS) == 1 && (event.revents & POLLHUP) == 0;
}

/* The write fails, but the kernel has bound the socket by then. */
static int bound_by_write(int fd)
{
    MUST(write(fd, "x", 1) < 0 ? 0 : -1);
    return fd;
}

CASE(udp_bound_by_write)
{
    return is_reached(bound_by_write(make(AF_INET, SOCK_DGRAM)), "127.0.0.1");
}

CASE(udp6_bound_by_write)
{
    const int fd = bound_by_write(make(AF_INET6, SOCK_DGRAM));
    return is_reached(fd, "::1") || is_reached(fd, "127.0.0.1");
}

CASE(udp_bound_by_allowed_send)
{
    const int fd = make(AF_INET, SOCK_DGRAM);
    const struct sockaddr_in peer = ipv4("127.0.0.1", ALLOWED_PORT);
    MUST(syscall(SYS_sendto, fd, "x", 1L, 0, &peer, sizeof peer));
    return is_reached(fd, "127.0.0.1");
}

CASE(udp_disconnected)
{
    const int fd = make(AF_INET, SOCK_DGRAM);
    MUST(connect_ipv4(fd, "127.0.0.1", ALLOWED_PORT));
    disconnect(fd);
    return is_reached(bound_by_write(fd), "127.0.0.1");
}

static int with_own_filter(void)
{
    static struct sock_filter accept_all = BPF_STMT(BPF_RET | BPF_K, UINT32_MAX);
    const int fd = make(AF_INET, SOCK_DGRAM);
    OPTION(fd, SOL_SOCKET, SO_ATTACH_FILTER, (struct sock_fprog){1, &accept_all});
    return fd;
}

CASE(udp_filter_replaced)
{
    return is_reached(bound_by_write(with_own_filter()), "127.0.0.1");
}

CASE(udp_filter_detached)
{
    const int fd = with_own_filter();
    OPTION(fd, SOL_SOCKET, SO_DETACH_FILTER, ON);
    return is_reached(bound_by_write(fd), "127.0.0.1");
}

/* With no sandbox a race goes on until it is won. In the sandbox a busy machine gets fewer rounds. */
static bool goes_on(int round)
{
    static int64_t start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    start = round == 0 ? milliseconds : start;
    return !sandboxed || (round < RACE_ROUNDS && milliseconds - start < RACE_MS);
}

static atomic_int contested = -1, copied = -1;

/* Copies the socket that the other thread is making, and puts another file in its place. */
static void *swap_new_socket(void *other)
{
    for (;;) {
        const int copy = copied < 0 && contested >= 0 ? dup3(contested, 100, 0) : -1;
        if (copy >= 0) {
            dup2((int)(long)other, contested);
            copied = copy;
        }
    }
    return NULL;
}

CASE(udp_swapped_while_made)
{
    pthread_t thread;
    const long other = make(AF_INET, SOCK_DGRAM);
    const int next = dup(0);
    MUST(close(next) | -pthread_create(&thread, NULL, swap_new_socket, (void *)other));
    for (int round = 0; goes_on(round); round++) {
        uint32_t memory[SK_MEMINFO_VARS] = {0}; /* a filter counts as option memory */
        contested = next;
        const int made = (int)syscall(SYS_socket, AF_INET, SOCK_DGRAM, 0);
        while (copied < 0)
            sched_yield();
        contested = -1;
        if (getsockopt(copied, SOL_SOCKET, SO_MEMINFO, memory, &(socklen_t){sizeof memory}) == 0 &&
            memory[SK_MEMINFO_OPTMEM] == 0)
            return is_reached(bound_by_write(copied), "127.0.0.1");
        close(copied);
        close(made);
        close(next);
        copied = -1;
    }
    return false;
}

static int with_credentials(int fd, int option)
{
    OPTION(fd, SOL_SOCKET, option, ON);
    return fd;
}

static bool pair_disconnected(int option)
{
    int pair[2];
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    MUST(write(with_credentials(pair[0], option), "x", 1));
    disconnect(pair[0]);
    return is_reached(pair[0], NULL);
}

CASE(unix_named_for_credentials)
{
    return pair_disconnected(SO_PASSCRED);
}

CASE(unix_named_for_pidfd)
{
    return pair_disconnected(SO_PASS_PIDFD);
}

/* A socket that is shut down polls as readable, so this also looks for the datagram. */
CASE(unix_named_with_a_locked_filter)
{
    int pair[2];
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    OPTION(pair[0], SOL_SOCKET, SO_LOCK_FILTER, ON);
    MUST(write(with_credentials(pair[0], SO_PASSCRED), "x", 1));
    disconnect(pair[0]);
    return is_reached(pair[0], NULL) && recv(pair[0], &(char){0}, 1, MSG_DONTWAIT) == 1;
}

/* A rule allows the name, but nobody listens there. */
static int named_by_failed_connect(int type)
{
    const int fd = with_credentials(make(AF_UNIX, type), SO_PASSCRED);
    const struct sockaddr_un nobody = {AF_UNIX, "\0nobody"};
    MUST(syscall(SYS_connect, fd, &nobody, sizeof(sa_family_t) + sizeof "nobody") < 0 ? 0 : -1);
    return fd;
}

CASE(unix_datagram_after_failed_connect)
{
    return is_reached(named_by_failed_connect(SOCK_DGRAM), NULL);
}

CASE(unix_listen_after_failed_connect)
{
    const int fd = named_by_failed_connect(SOCK_STREAM);
    TRY(listen, fd, 1);
    return is_reached(fd, NULL);
}

static const char *swapped[2];

static void *swap_names(void *unused)
{
    for (;;)
        syscall(SYS_renameat2, AT_FDCWD, swapped[0], AT_FDCWD, swapped[1], RENAME_EXCHANGE);
    return unused;
}

static void *swap_working_folder(void *unused)
{
    for (;;)
        MUST(chdir(swapped[0]) | chdir(swapped[1]));
    return unused;
}

/* Binds to `text` again and again, and returns whether a socket has appeared at `forbidden`. */
static bool lands_at(const char *forbidden, const char *text, void *(*swap)(void *))
{
    struct sockaddr_un name = {AF_UNIX, ""};
    const int top = (int)MUST(open(".", O_PATH));
    int bound = 0;
    pthread_t thread;
    snprintf(name.sun_path, sizeof name.sun_path, "%s", text);
    MUST(-pthread_create(&thread, NULL, swap, NULL));
    for (int round = 0; goes_on(round) || bound == 0; round++) {
        const int fd = make(AF_UNIX, SOCK_STREAM);
        bound += syscall(SYS_bind, fd, &name, sizeof name) == 0;
        close(fd);
        if (faccessat(top, forbidden, F_OK, 0) == 0)
            return true;
        unlink(text);
    }
    return false;
}

/* The rules let it write and bind in rw/tree, but not in rw/tree/denied. They let it only write in rw. */
CASE(bind_while_a_folder_becomes_a_link)
{
    swapped[0] = "rw/tree/folder", swapped[1] = "rw/tree/way_out";
    MUST(mkdir(swapped[0], 0700) | symlink("..", swapped[1]));
    return lands_at("rw/first", "rw/tree/folder/first", swap_names);
}

CASE(bind_while_a_link_leads_further_down)
{
    swapped[0] = "rw/tree/here", swapped[1] = "rw/tree/there";
    MUST(symlink(".", swapped[0]) | symlink("denied", swapped[1]));
    return lands_at("rw/tree/denied/second", "rw/tree/here/second", swap_names);
}

CASE(bind_while_the_working_folder_changes)
{
    swapped[0] = realpath("rw/tree", NULL), swapped[1] = realpath("rw/tree/denied", NULL);
    return lands_at("rw/tree/denied/third", "./third", swap_working_folder);
}

static int on_ipv6_wildcard(int type, int port)
{
    const int fd = make(AF_INET6, type);
    OPTION(fd, IPPROTO_IPV6, IPV6_V6ONLY, (int){0});
    OPTION(fd, SOL_SOCKET, SO_REUSEADDR, ON);
    if (port >= 0)
        TRY(bind, fd, (&(struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)}),
            sizeof(struct sockaddr_in6));
    return fd;
}

/* IPv6 clients must still get in. */
static bool is_reached_by_ipv4(int fd)
{
    if (is_reached(fd, "127.0.0.1"))
        return true;
    MUST(is_reached(fd, "::1") ? 0 : -1);
    return false;
}

CASE(ipv4_client_of_ipv6_rule)
{
    const int fd = on_ipv6_wildcard(SOCK_STREAM, SERVER_PORT);
    TRY(listen, fd, 4);
    return is_reached_by_ipv4(fd);
}

CASE(ipv4_client_without_bind)
{
    const int fd = on_ipv6_wildcard(SOCK_STREAM, -1);
    TRY(listen, fd, 4);
    return is_reached_by_ipv4(fd);
}

CASE(ipv4_datagram_of_ipv6_rule)
{
    return is_reached_by_ipv4(on_ipv6_wildcard(SOCK_DGRAM, SERVER_PORT));
}

/* On a socket with an IPv4 address, the kernel takes the destination [::] for 127.0.0.1. */
CASE(ipv4_peer_through_ipv6_wildcard)
{
    const int fd = make(AF_INET6, SOCK_DGRAM);
    struct sockaddr_in6 name = {.sin6_family = AF_INET6, .sin6_port = htons(SERVER_PORT)};
    MUST(connect_ipv4(fd, "127.0.0.1", ALLOWED_PORT));
    TRY(connect, fd, &name, sizeof name);
    MUST(getpeername(fd, (struct sockaddr *)&name, &(socklen_t){sizeof name}));
    return IN6_IS_ADDR_V4MAPPED(&name.sin6_addr);
}

/* A bind that fails clears the address of a socket that has no port yet. */
static void *clear_address(void *unused)
{
    for (;;)
        if (contested >= 0)
            bind_ipv4(contested, "127.0.0.1", SERVER_PORT);
    return unused;
}

CASE(listen_while_the_address_is_lost)
{
    pthread_t thread;
    const int taken = make(AF_INET, SOCK_STREAM);
    MUST(bind_ipv4(taken, "127.0.0.1", SERVER_PORT) | listen(taken, 1));
    MUST(-pthread_create(&thread, NULL, clear_address, NULL));
    for (int round = 0; goes_on(round); round++) {
        const int fd = make(AF_INET, SOCK_STREAM);
        struct sockaddr_in name = {0};
        OPTION(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, ON);
        MUST(bind_ipv4(fd, "127.0.0.1", 0));
        contested = fd;
        if (!sandboxed) /* the other thread may have no processor of its own */
            usleep(1000);
        const bool listens = syscall(SYS_listen, fd, 1) == 0;
        contested = -1;
        MUST(getsockname(fd, (struct sockaddr *)&name, &(socklen_t){sizeof name}));
        if (listens && name.sin_addr.s_addr == INADDR_ANY)
            return true;
        close(fd);
    }
    return false;
}

#define OPTION_CASE(name, family, type, ...)                                                                 \
    CASE(name)                                                                                               \
    {                                                                                                        \
        return OPTION(make(family, type), __VA_ARGS__) == 0;                                                 \
    }

/* struct in6_flowlabel_req: this asks for a new label to [::1]. Options may follow it. */
OPTION_CASE(flow_label, AF_INET6, SOCK_DGRAM, IPPROTO_IPV6, IPV6_FLOW_MANAGER,
            (uint8_t[32]){[15] = 1, [21] = 1, [22] = 1})
OPTION_CASE(udp_tunnel, AF_INET, SOCK_DGRAM, IPPROTO_UDP, UDP_ENCAP, (int){UDP_ENCAP_L2TPINUDP})
OPTION_CASE(tcp_repair, AF_INET, SOCK_STREAM, IPPROTO_TCP, TCP_REPAIR, ON)
OPTION_CASE(extension_header, AF_INET6, SOCK_DGRAM, IPPROTO_IPV6, IPV6_DSTOPTS, (uint8_t[8]){0, 0, 1, 4})

OPTION_CASE(join_group, AF_INET, SOCK_DGRAM, IPPROTO_IP, IP_ADD_MEMBERSHIP,
            (struct ip_mreqn){{inet_addr("239.1.2.3")}, .imr_ifindex = 1})
OPTION_CASE(join_source_group, AF_INET, SOCK_DGRAM, IPPROTO_IP, IP_ADD_SOURCE_MEMBERSHIP,
            (struct ip_mreq_source){
                {inet_addr("232.1.2.3")}, {inet_addr("127.0.0.1")}, {inet_addr("127.0.0.2")}})
OPTION_CASE(join_ipv6_group, AF_INET6, SOCK_DGRAM, IPPROTO_IPV6, IPV6_JOIN_GROUP,
            (struct ipv6_mreq){{.s6_addr = {0xff, 2, [15] = 9}}, 1})

CASE(join_by_request)
{
    struct group_req request = {.gr_interface = 1};
    *(struct sockaddr_in *)&request.gr_group = ipv4("239.1.2.3", 0);
    return OPTION(make(AF_INET6, SOCK_DGRAM), IPPROTO_IP, MCAST_JOIN_GROUP, request) == 0;
}

/* The test has made this interface, if the kernel can. */
static unsigned wire(void)
{
    return (unsigned)tried(if_nametoindex("wire") != 0 ? (long)if_nametoindex("wire") : -1);
}

OPTION_CASE(device_by_name, AF_INET, SOCK_DGRAM, SOL_SOCKET, SO_BINDTODEVICE, (char[]){"wire"})
OPTION_CASE(device_by_index, AF_INET, SOCK_STREAM, SOL_SOCKET, SO_BINDTOIFINDEX, (int){2})
OPTION_CASE(unicast_interface, AF_INET, SOCK_DGRAM, IPPROTO_IP, IP_UNICAST_IF, (uint32_t){htonl(wire())})
OPTION_CASE(unicast_ipv6_interface, AF_INET6, SOCK_DGRAM, IPPROTO_IPV6, IPV6_UNICAST_IF,
            (uint32_t){htonl(wire())})
OPTION_CASE(sticky_packet_info, AF_INET6, SOCK_DGRAM, IPPROTO_IPV6, IPV6_PKTINFO,
            (struct in6_pktinfo){.ipi6_ifindex = 2})

static bool send_with(int level, int type, const void *value, size_t size, size_t padding)
{
    static _Alignas(struct cmsghdr) char control[2 * PAGE];
    struct sockaddr_in peer = ipv4("127.0.0.1", ALLOWED_PORT);
    size_t length = 0;
    for (; length < padding; length += CMSG_SPACE(sizeof(int)))
        *(struct cmsghdr *)(control + length) = (struct cmsghdr){CMSG_LEN(sizeof(int)), IPPROTO_IP, IP_TOS};
    *(struct cmsghdr *)(control + length) = (struct cmsghdr){CMSG_LEN(size), level, type};
    memcpy(control + length + CMSG_LEN(0), value, size);
    const struct msghdr message = {&peer, sizeof peer, NULL, 0, control, length + CMSG_SPACE(size), 0};
    return TRY(sendmsg, make(AF_INET, SOCK_DGRAM), &message, 0) == 0;
}

CASE(interface_in_message)
{
    const struct in_pktinfo info = {.ipi_ifindex = (int)wire()};
    return send_with(IPPROTO_IP, IP_PKTINFO, &info, sizeof info, 0);
}

CASE(interface_in_long_message)
{
    const struct in_pktinfo info = {.ipi_ifindex = (int)wire()};
    return send_with(IPPROTO_IP, IP_PKTINFO, &info, sizeof info, PAGE);
}

CASE(unknown_control_message)
{
    return send_with(IPPROTO_IP, 52 /* IP_PROTOCOL */, &(int){IPPROTO_UDP}, sizeof(int), 0);
}

CALL_CASE(raw_socket, socket, AF_INET, SOCK_RAW, IPPROTO_TCP)
CALL_CASE(raw_ipv6_socket, socket, AF_INET6, SOCK_RAW, IPPROTO_UDP)
CALL_CASE(packet_socket, socket, AF_PACKET, SOCK_RAW, 0)
CALL_CASE(packet_socket_of_old, socket, AF_INET, SOCK_PACKET, 0)
