/* sendmmsg stops after a message that went out in part, or the stream would have a hole in it. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/socket.h>

void behaviour(void)
{
    static char bytes[1 << 20];
    const int room = 4096;
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &room, sizeof room) == 0);

    /* The last message is empty, so it would go out although the buffer is full. */
    struct iovec parts[] = {{bytes, 1}, {bytes, 2}, {bytes, sizeof bytes}};
    struct mmsghdr batch[] = {
        {.msg_hdr = {.msg_iov = parts, .msg_iovlen = 2}},
        {.msg_hdr = {.msg_iov = parts, .msg_iovlen = 3}},
        {.msg_hdr = {.msg_iov = parts, .msg_iovlen = 0}},
    };
    CHECK(sendmmsg(ends[0], batch, 3, 0) == 2);
    CHECK(batch[0].msg_len == 3 && batch[1].msg_len > 3 && batch[1].msg_len < sizeof bytes);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
}
