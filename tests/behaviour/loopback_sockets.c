/* TCP and UDP between the test's own sockets on 127.0.0.1. */
#include "tests/behaviour/support/behaviour.h"

#include <netinet/in.h>
#include <sys/socket.h>

static struct sockaddr_in address;
static struct sockaddr *const generic = (struct sockaddr *)&address;

static int bound_socket(int type)
{
    int fd = socket(AF_INET, type, 0);
    address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    EXPECT_ERROR(bind(fd, generic, 4), EINVAL);
    EXPECT_ERROR(bind(fd, generic, 1000), EINVAL);
    CHECK(bind(fd, generic, sizeof address) == 0);
    CHECK(getsockname(fd, generic, &(socklen_t){sizeof address}) == 0);
    return fd;
}

static void tcp(void)
{
    char byte = 0;
    int server = bound_socket(SOCK_STREAM), client = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT_ERROR(bind(client, generic, sizeof address), EADDRINUSE);
    EXPECT_ERROR(connect(client, generic, sizeof address), ECONNREFUSED);
    CHECK(listen(server, 1) == 0 && connect(client, generic, sizeof address) == 0);
    EXPECT_ERROR(connect(client, generic, sizeof address), EISCONN);
    int accepted = accept(server, NULL, NULL);
    EXPECT(send(client, "x", 1, 0) == 1 && recv(accepted, &byte, 1, 0) == 1 && byte == 'x');
    CHECK(close(client) == 0 && close(accepted) == 0 && close(server) == 0);
}

static void udp(void)
{
    char text[] = "abc";
    int receiver = bound_socket(SOCK_DGRAM), sender = socket(AF_INET, SOCK_DGRAM, 0);
    struct mmsghdr batch[] = {
        {{generic, sizeof address, &(struct iovec){text, 2}, 1, NULL, 0, 0}, 0},
        {{generic, sizeof address, &(struct iovec){text, 3}, 1, NULL, 0, 0}, 0},
    };
    EXPECT_ERROR(send(sender, text, 1, 0), EDESTADDRREQ);
    CHECK(sendto(sender, text, 1, 0, generic, sizeof address) == 1);
    CHECK(sendmmsg(sender, batch, COUNT(batch), 0) == COUNT(batch));
    EXPECT(batch[0].msg_len == 2 && batch[1].msg_len == 3);
    for (int size = 1; size <= 3; size++)
        EXPECT_EQUAL(recv(receiver, text, sizeof text, 0), size);

    EXPECT_OK(connect(sender, generic, sizeof address));
    EXPECT_OK(connect(sender, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)));
    CHECK(close(sender) == 0 && close(receiver) == 0);
}

void behaviour(void)
{
    tcp();
    udp();
}
