/* Does with sockets what ordinary programs do, and prints each outcome. tests/programs/socket_tour.py
 * compares that with a native run. It needs a network namespace of its own, since it uses fixed ports. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { SERVER_PORT = 5000, GROUP_PORT = 5353, DUAL_PORT = 8000, PATIENCE_MS = 20000 };

#define SHOW(call) show(#call, (long)(call))
#define SET(fd, level, name, ...)                                                                            \
    show(#name, setsockopt(fd, level, name, &(__VA_ARGS__), sizeof(__VA_ARGS__)))
#define ON ((int){1})
#define AT(name) (struct sockaddr *)&(name), sizeof(name)

static void *volatile bad_address = (void *)8;

static void show(const char *what, long result)
{
    if (result < 0)
        printf("%s: %s\n", what, strerrorname_np(errno));
    else
        printf("%s: %ld\n", what, result);
}

static struct sockaddr_in ipv4(const char *address, int port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {inet_addr(address)}, {0}};
}

/* Returns the length of the next datagram, and gives its sender unless `from` is NULL. */
static long receive(int fd, void *from, socklen_t *length)
{
    char bytes[64];
    poll(&(struct pollfd){fd, POLLIN, 0}, 1, PATIENCE_MS);
    return recvfrom(fd, bytes, sizeof bytes, MSG_DONTWAIT, from, length);
}

static void usual_options(void)
{
    const int tcp = socket(AF_INET6, SOCK_STREAM, 0), udp = socket(AF_INET, SOCK_DGRAM, 0);
    SET(tcp, SOL_SOCKET, SO_REUSEPORT, ON);
    SET(tcp, SOL_SOCKET, SO_KEEPALIVE, ON);
    SET(tcp, SOL_SOCKET, SO_LINGER, (struct linger){1, 0});
    SET(tcp, SOL_SOCKET, SO_RCVTIMEO, (struct timeval){1, 0});
    SET(tcp, SOL_SOCKET, SO_BINDTODEVICE, (char[]){"lo"});
    SET(tcp, IPPROTO_TCP, TCP_NODELAY, ON);
    SET(tcp, IPPROTO_TCP, TCP_USER_TIMEOUT, ON);
    SET(tcp, IPPROTO_TCP, TCP_CONGESTION, (char[]){"reno"});
    SET(tcp, IPPROTO_IPV6, IPV6_TCLASS, (int){16});
    SET(tcp, IPPROTO_IP, IP_TOS, (int){16});
    SHOW(setsockopt(tcp, IPPROTO_IP, IP_OPTIONS, NULL, 0));
    SET(udp, IPPROTO_IP, IP_RECVERR, ON);
    SET(udp, IPPROTO_IP, IP_RETOPTS, ON);
    SET(udp, IPPROTO_IP, IP_MULTICAST_TTL, ON);
    SET(udp, IPPROTO_IP, IP_UNICAST_IF, (uint32_t){htonl(1)});
    SET(udp, IPPROTO_UDP, UDP_GRO, ON);
    SET(udp, IPPROTO_TCP, TCP_NODELAY, ON);
    SET(socket(AF_UNIX, SOCK_STREAM, 0), IPPROTO_IP, IP_HDRINCL, ON);
    SET(-1, SOL_SOCKET, SO_PASSCRED, ON);
    SET(STDIN_FILENO, IPPROTO_IP, IP_OPTIONS, ON);
    SHOW(setsockopt(udp, IPPROTO_IP, IP_ADD_MEMBERSHIP, bad_address, sizeof(struct ip_mreq)));
    SHOW(setsockopt(udp, SOL_SOCKET, SO_ATTACH_FILTER, bad_address, sizeof(struct sock_fprog)));
}

/* The client has no bind rule, and its own filter cuts each datagram to two bytes. */
static void question_and_answer(void)
{
    const int server = socket(AF_INET, SOCK_DGRAM, 0), client = socket(AF_INET6, SOCK_DGRAM, 0);
    struct sockaddr_in name = ipv4("127.0.0.1", SERVER_PORT), from;
    struct sock_filter cut[] = {BPF_STMT(BPF_ALU | BPF_ADD | BPF_K, sizeof(struct udphdr) + 2),
                                BPF_STMT(BPF_RET | BPF_A, 0)};
    SHOW(bind(server, AT(name)));
    for (int round = 0; round < 3; round++) {
        if (round == 1)
            SET(client, SOL_SOCKET, SO_ATTACH_FILTER, (struct sock_fprog){2, cut});
        if (round == 2)
            SET(client, SOL_SOCKET, SO_DETACH_FILTER, ON);
        SHOW(sendto(client, "question", 8, 0, AT(name)));
        SHOW(receive(server, &from, &(socklen_t){sizeof from}));
        SHOW(sendto(server, "answer", 6, 0, AT(from)));
        SHOW(receive(client, NULL, NULL));
    }
    SET(client, SOL_SOCKET, SO_LOCK_FILTER, ON);
    SET(client, SOL_SOCKET, SO_DETACH_FILTER, ON);
    close(server);
}

static void show_filter(int fd)
{
    for (int room = -1; room <= 3; room++) {
        struct sock_filter code[3] = {0};
        socklen_t length = (socklen_t)room;
        SHOW(getsockopt(fd, SOL_SOCKET, SO_GET_FILTER, code, &length));
        printf("length %d: %x %x, %x %x, %x\n", (int)length, code[0].code, code[0].k, code[1].code, code[1].k,
               code[2].code);
    }
    SHOW(getsockopt(fd, SOL_SOCKET, SO_GET_FILTER, bad_address, &(socklen_t){3}));
    SHOW(getsockopt(fd, SOL_SOCKET, SO_GET_FILTER, NULL, bad_address));
}

/* A socket shows and detaches the program's own filter, and no other. */
static void own_filter(int family, int type)
{
    const int fd = socket(family, type, 0);
    struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_IMM, 9), BPF_STMT(BPF_RET | BPF_K, UINT32_MAX)};
    for (unsigned short count = 0; count <= 2; count++) {
        SET(fd, SOL_SOCKET, SO_ATTACH_FILTER, (struct sock_fprog){count, code + 2 - count});
        SHOW(setsockopt(fd, SOL_SOCKET, SO_DETACH_FILTER, &ON, 1));
        SHOW(setsockopt(fd, SOL_SOCKET, SO_DETACH_FILTER, bad_address, sizeof ON));
        show_filter(fd);
        SET(fd, SOL_SOCKET, SO_DETACH_FILTER, ON);
        SET(fd, SOL_SOCKET, SO_DETACH_FILTER, ON);
        show_filter(fd);
    }
    SET(fd, SOL_SOCKET, SO_LOCK_FILTER, ON);
    SET(fd, SOL_SOCKET, SO_DETACH_FILTER, ON);
    SET(fd, SOL_SOCKET, SO_ATTACH_FILTER, (struct sock_fprog){0, code});
    show_filter(fd);
    close(fd);
    show_filter(fd);
}

static void multicast(void)
{
    const int member = socket(AF_INET, SOCK_DGRAM, 0), sender = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in any = ipv4("0.0.0.0", GROUP_PORT), group = ipv4("224.0.0.251", GROUP_PORT);
    const struct ip_mreqn request = {group.sin_addr, .imr_ifindex = 1};
    SHOW(bind(member, AT(any)));
    SET(member, IPPROTO_IP, IP_ADD_MEMBERSHIP, request);
    SET(sender, IPPROTO_IP, IP_MULTICAST_IF, request);
    SHOW(sendto(sender, "all", 3, 0, AT(group)));
    SHOW(receive(member, NULL, NULL));
    SET(member, IPPROTO_IP, IP_DROP_MEMBERSHIP, request);
    close(member);
}

static void dual_stack(void)
{
    const int server = socket(AF_INET6, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(DUAL_PORT)};
    struct sockaddr_in name = ipv4("127.0.0.1", DUAL_PORT);
    SET(server, SOL_SOCKET, SO_REUSEADDR, ON);
    SET(server, IPPROTO_IPV6, IPV6_V6ONLY, (int){0});
    SHOW(bind(server, AT(any)));
    SHOW(listen(server, 1));
    SHOW(listen(server, 2));
    SHOW(connect(client, AT(name)));
    SHOW(sendto(client, "x", 1, 0, AT(any)));
    close(server);
}

static void credentials(void)
{
    int pair[2];
    const int server = socket(AF_UNIX, SOCK_DGRAM, 0), client = socket(AF_UNIX, SOCK_DGRAM, 0);
    struct sockaddr_un name = {AF_UNIX, "notify"};
    socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
    SET(pair[0], SOL_SOCKET, SO_PASSCRED, ON);
    SHOW(write(pair[0], "x", 1) + write(pair[1], "yz", 2));
    SHOW(receive(pair[0], NULL, NULL));
    SET(server, SOL_SOCKET, SO_PASSCRED, ON);
    SET(client, SOL_SOCKET, SO_PASSCRED, ON);
    SHOW(bind(server, AT(name)));
    SHOW(connect(client, AT(name)));
    SHOW(write(client, "ready", 5));
    SHOW(receive(server, NULL, NULL));
    unlink(name.sun_path);
}

static void show_name(const char *what, const struct sockaddr_un *name, socklen_t length)
{
    printf("%s: %u '%.*s'\n", what, length, (int)sizeof name->sun_path, name->sun_path);
}

/* A server answers to the name that it sees, which is the very text that the client was bound with. */
static void keeps_its_name(const char *text)
{
    const int server = socket(AF_UNIX, SOCK_DGRAM, 0), client = socket(AF_UNIX, SOCK_DGRAM, 0);
    struct sockaddr_un server_name = {AF_UNIX, "server"}, name = {AF_UNIX, ""}, seen = {0};
    socklen_t length = sizeof seen;
    memcpy(name.sun_path, text, strnlen(text, sizeof name.sun_path));
    SHOW(bind(server, AT(server_name)));
    SHOW(bind(client, AT(name)));
    SHOW(bind(server, AT(name)));
    SHOW(getsockname(client, (struct sockaddr *)&seen, &length));
    show_name("own name", &seen, length);
    length = sizeof seen;
    SHOW(sendto(client, "?", 1, 0, AT(server_name)));
    SHOW(receive(server, &seen, &length));
    show_name("sender", &seen, length);
    SHOW(sendto(server, "!", 1, 0, AT(seen)));
    SHOW(unlink(text) | unlink(server_name.sun_path) | close(server) | close(client));
}

/* A lone thread's monitor takes the lowest free number. Among threads, under a low limit, it takes those just
 * above the limit. */
static void pass_closed_descriptor(int distance)
{
    struct rlimit before;
    struct sockaddr_un name = {AF_UNIX, "receiver"};
    const int fd = socket(AF_UNIX, SOCK_DGRAM, 0), closed = fd + distance;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof closed)] = {0};
    *(struct cmsghdr *)control = (struct cmsghdr){CMSG_LEN(sizeof closed), SOL_SOCKET, SCM_RIGHTS};
    memcpy(control + CMSG_LEN(0), &closed, sizeof closed);
    SHOW(bind(fd, AT(name)) | getrlimit(RLIMIT_NOFILE, &before));
    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)fd + 4, before.rlim_max}));
    SHOW(sendmsg(fd, &(struct msghdr){AT(name), NULL, 0, control, sizeof control, 0}, 0));
    SHOW(setrlimit(RLIMIT_NOFILE, &before) | unlink(name.sun_path) | close(fd));
}

static void *unix_names(void *unused)
{
    char folder[64], text[256] = "";
    SHOW(mkdir("folder", 0700) | symlink("folder", "link"));
    keeps_its_name("plain");
    keeps_its_name("./folder/below");
    keeps_its_name("link/through");
    keeps_its_name("folder/..//folder/detour");
    snprintf(text, sizeof text, "%s/folder/absolute", getcwd(folder, sizeof folder));
    keeps_its_name(text);
    keeps_its_name(memset(memset(text, 0, sizeof text), 'n', sizeof((struct sockaddr_un *)0)->sun_path));
    SHOW(unlink("link") | rmdir("folder"));
    for (int distance = 1; distance <= 5; distance++)
        pass_closed_descriptor(distance);
    return unused;
}

/* Every call here has two things wrong with it, or one that the monitor could take for a denial. */
static void errors_on(int fd)
{
    struct sockaddr_storage odd = {.ss_family = AF_APPLETALK};
    struct sockaddr_un missing = {AF_UNIX, "missing"};
    struct sockaddr_in name = ipv4("127.0.0.1", SERVER_PORT);
    const struct {
        void *address;
        socklen_t length;
    } rows[] = {{bad_address, 16}, {&name, 0}, {&name, 1}, {&name, 4},  {&name, 1000},
                {&name, ~0U},      {&odd, 16}, {&odd, 28}, {&odd, 128}, {&missing, sizeof missing}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct msghdr message = {.msg_name = rows[i].address, .msg_namelen = rows[i].length};
        printf("row %zu\n", i);
        if (rows[i].address != &missing)
            SHOW(bind(fd, rows[i].address, rows[i].length));
        SHOW(connect(fd, rows[i].address, rows[i].length));
        SHOW(sendto(fd, "", 0, MSG_NOSIGNAL, rows[i].address, rows[i].length));
        SHOW(sendto(fd, "", 0, MSG_NOSIGNAL | MSG_OOB, rows[i].address, rows[i].length));
        SHOW(sendmsg(fd, &message, MSG_NOSIGNAL));
        message.msg_iovlen = 5000;
        SHOW(sendmsg(fd, &message, MSG_NOSIGNAL));
    }
    struct sockaddr_un below_a_file = {AF_UNIX, "/dev/null/socket"};
    SHOW(sendto(fd, "", 0, MSG_NOSIGNAL, AT(below_a_file)));
    SHOW(sendto(fd, "", 0, MSG_NOSIGNAL | MSG_OOB, AT(below_a_file)));
    struct cmsghdr short_item = {1, SOL_SOCKET, SCM_RIGHTS};
    struct msghdr message = {.msg_control = &short_item, .msg_controllen = sizeof short_item};
    SHOW(sendmsg(fd, &message, MSG_NOSIGNAL));
    message.msg_control = bad_address;
    SHOW(sendmsg(fd, &message, MSG_NOSIGNAL));
    message.msg_controllen = 1U << 30;
    SHOW(sendmsg(fd, &message, MSG_NOSIGNAL));
    SHOW(sendmsg(fd, bad_address, MSG_NOSIGNAL));
    SHOW(sendmmsg(fd, bad_address, 0, MSG_NOSIGNAL));
    SHOW(sendmmsg(fd, bad_address, 1, MSG_NOSIGNAL));
}

static void errors(void)
{
    static const int kinds[][2] = {{AF_INET, SOCK_STREAM},   {AF_INET, SOCK_DGRAM},  {AF_INET6, SOCK_STREAM},
                                   {AF_INET6, SOCK_DGRAM},   {AF_UNIX, SOCK_STREAM}, {AF_UNIX, SOCK_DGRAM},
                                   {AF_UNIX, SOCK_SEQPACKET}};
    errors_on(-1);
    errors_on(STDIN_FILENO);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        const int fd = socket(kinds[i][0], kinds[i][1], 0);
        printf("family %d, type %d: descriptor %d\n", kinds[i][0], kinds[i][1], fd);
        errors_on(fd);
        if (kinds[i][0] == AF_UNIX || kinds[i][1] == SOCK_DGRAM)
            SHOW(listen(fd, 1));
    }
}

int main(void)
{
    usual_options();
    question_and_answer();
    own_filter(AF_INET, SOCK_DGRAM);
    own_filter(AF_INET6, SOCK_DGRAM);
    own_filter(AF_UNIX, SOCK_DGRAM);
    multicast();
    dual_stack();
    credentials();
    pthread_t thread;
    unix_names(NULL);
    SHOW(pthread_create(&thread, NULL, unix_names, NULL) || pthread_join(thread, NULL));
    errors();
    return 0;
}
