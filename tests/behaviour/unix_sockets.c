/* Unix sockets are found by relative names and through links, and carry descriptors. */
#include "tests/behaviour/support/tree.h"

#include <sys/socket.h>
#include <sys/un.h>

static struct sockaddr_un address;

static const struct sockaddr *at(const char *path)
{
    address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return (const struct sockaddr *)&address;
}

static int connect_to(const char *path)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0), result = connect(fd, at(path), sizeof address);
    closed(fd);
    return result;
}

static void streams(void)
{
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    EXPECT_ERROR(bind(server, at("file"), sizeof address), EADDRINUSE);
    EXPECT_ERROR(bind(server, at("missing/socket"), sizeof address), ENOENT);
    EXPECT_OK(bind(server, at("to_dir/socket"), sizeof address));
    EXPECT(S_ISSOCK(status_of("dir/socket").st_mode));
    struct sockaddr_un bound = {0};
    EXPECT_OK(getsockname(server, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}));
    EXPECT(strcmp(bound.sun_path, "to_dir/socket") == 0);

    EXPECT_ERROR(connect_to("dir/socket"), ECONNREFUSED);
    CHECK(listen(server, 8) == 0 && symlink("dir/socket", "to_socket") == 0);
    EXPECT_OK(connect_to("dir/socket"));
    EXPECT_OK(connect_to("to_socket"));
    EXPECT_OK(connect_to("to_sub/../socket"));
    EXPECT_ERROR(connect_to("missing"), ENOENT);
    EXPECT_ERROR(connect_to("file"), ECONNREFUSED);
    closed(server);
}

static void datagrams(void)
{
    int receiver = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0), sender = socket(AF_UNIX, SOCK_DGRAM, 0);
    char byte = 'm';
    EXPECT_OK(bind(receiver, at("datagrams"), sizeof address));
    EXPECT_EQUAL(sendto(sender, "t", 1, 0, at("./datagrams"), sizeof address), 1);
    struct msghdr message = {&address, sizeof address, &(struct iovec){&byte, 1}, 1, NULL, 0, 0};
    EXPECT_EQUAL(sendmsg(sender, &message, 0), 1);
    EXPECT(read(receiver, &byte, 1) == 1 && byte == 't');
    EXPECT(read(receiver, &byte, 1) == 1 && byte == 'm');
    closed(receiver);
    closed(sender);
}

static void abstract_names(void)
{
    /* Bound without a name, a socket gets an unused abstract one. */
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    socklen_t size = sizeof address;
    EXPECT(bind(server, at(""), sizeof(sa_family_t)) == 0 && listen(server, 1) == 0);
    CHECK(getsockname(server, (struct sockaddr *)&address, &size) == 0);
    EXPECT_OK(connect(client, (struct sockaddr *)&address, size));
    closed(server);
    closed(client);
}

static void passing_descriptors(void)
{
    int ends[2], fd = open("file", O_RDONLY);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct msghdr message = {NULL, 0, &(struct iovec){&(char){0}, 1}, 1, control, sizeof control, 0};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    CHECK(sendmsg(ends[0], &message, 0) == 1 && close(fd) == 0);

    memset(control, 0, sizeof control);
    CHECK(recvmsg(ends[1], &message, 0) == 1 && header->cmsg_type == SCM_RIGHTS);
    memcpy(&fd, CMSG_DATA(header), sizeof fd);
    EXPECT(was_open_on(fd, "file"));

    closed(ends[1]);
    message.msg_controllen = 0;
    signals_counted = 0;
    on_signal(SIGPIPE, count_signal, 0);
    EXPECT_ERROR(sendmsg(ends[0], &message, MSG_NOSIGNAL), EPIPE);
    EXPECT_ERROR(sendmsg(ends[0], &message, 0), EPIPE);
    EXPECT_EQUAL(signals_counted, 1);
    closed(ends[0]);
}

static void rows(void)
{
    streams();
    datagrams();
    abstract_names();
    passing_descriptors();
}

void behaviour(void)
{
    in_fresh_tree(rows);
}
