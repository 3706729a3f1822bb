#include "tests/behaviour/support/blocking.h"
#include "tests/behaviour/support/behaviour.h"

#include <sys/socket.h>

static int waiter, releaser;

static void prepare_read(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    waiter = ends[0];
    releaser = ends[1];
}

static long wait_in_read(void)
{
    char byte;
    return read(waiter, &byte, 1);
}

static void release_read(void)
{
    CHECK(write(releaser, "x", 1) == 1);
}

static void prepare_open(void)
{
    CHECK(mkfifo("fifo", 0600) == 0 || errno == EEXIST);
}

static long wait_in_open(void)
{
    return waiter = open("fifo", O_RDONLY);
}

static void release_open(void)
{
    releaser = open("fifo", O_RDWR);
    CHECK(releaser >= 0);
}

/* These locks belong to the open file, so one process can wait for itself. */
static int set_lock(int fd, int command, short type)
{
    return fcntl(fd, command, &(struct flock){.l_type = type});
}

static void prepare_lock(void)
{
    waiter = open("lock", O_RDWR | O_CREAT, 0600);
    releaser = open("lock", O_RDWR);
    CHECK(set_lock(releaser, F_OFD_SETLK, F_WRLCK) == 0);
}

static long wait_in_lock(void)
{
    return set_lock(waiter, F_OFD_SETLKW, F_WRLCK);
}

static void release_lock(void)
{
    CHECK(set_lock(releaser, F_OFD_SETLK, F_UNLCK) == 0);
}

static char payload[PAGE];
static int queued;

static long send_payload(int flags)
{
    struct iovec part = {payload, sizeof payload};
    return sendmsg(waiter, &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, flags);
}

static void prepare_send(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    waiter = ends[0];
    releaser = ends[1];
    CHECK(setsockopt(waiter, SOL_SOCKET, SO_SNDBUF, &(int){PAGE}, sizeof(int)) == 0);
    for (queued = 0; send_payload(MSG_DONTWAIT) > 0;)
        queued++;
    CHECK(errno == EAGAIN);
}

static long wait_in_send(void)
{
    return send_payload(0);
}

static void release_send(void)
{
    char byte;
    for (int i = 0; i < queued; i++)
        CHECK(read(releaser, &byte, 1) == 1);
}

static const struct blocking_call {
    const char *name;
    void (*prepare)(void);
    long (*wait)(void);
    void (*release)(void);
} calls[] = {
    {"read of a pipe", prepare_read, wait_in_read, release_read},
    {"open of a FIFO", prepare_open, wait_in_open, release_open},
    {"fcntl for a lock", prepare_lock, wait_in_lock, release_lock},
    {"sendmsg to a full socket", prepare_send, wait_in_send, release_send},
};

static const struct blocking_call *current;

long wait_in_call(void)
{
    return current->wait();
}

void release_call(void)
{
    current->release();
}

void for_each_blocking_call(void (*scenario)(void))
{
    int first_free = lowest_free_descriptor();
    for (current = calls; current < calls + COUNT(calls); current++) {
        this_case = current->name;
        waiter = releaser = -1;
        current->prepare();
        scenario();
        CHECK(waiter < 0 || close(waiter) == 0);
        CHECK(releaser < 0 || close(releaser) == 0);
        EXPECT_EQUAL(lowest_free_descriptor(), first_free);
    }
    this_case = NULL;
}
