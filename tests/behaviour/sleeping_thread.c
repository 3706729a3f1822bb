/* A thread that sleeps in a call holds up no other, and takes no number beyond the one that it is opening. */
#include "tests/behaviour/support/behaviour.h"

#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

static const struct sockaddr_un address = {AF_UNIX, "socket"};
static int used, peer; /* the descriptor that the sleeping call was given, and the one that ends the sleep */
static atomic_int sleeper;

static void make_pair(int type)
{
    unlink(address.sun_path);
    peer = socket(AF_UNIX, type, 0);
    used = socket(AF_UNIX, type, 0);
    CHECK(bind(peer, (const struct sockaddr *)&address, sizeof address) == 0);
}

static void fill_backlog(void)
{
    make_pair(SOCK_STREAM);
    const int first = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(listen(peer, 0) == 0 && connect(first, (const struct sockaddr *)&address, sizeof address) == 0);
    CHECK(close(first) == 0);
}

static long sleep_in_connect(void)
{
    return connect(used, (const struct sockaddr *)&address, sizeof address);
}

static void accept_one(void)
{
    CHECK(close(accept(peer, NULL, NULL)) == 0);
}

static long send_one(int flags)
{
    return sendto(used, "", 1, flags, (const struct sockaddr *)&address, sizeof address) - 1;
}

static void fill_queue(void)
{
    make_pair(SOCK_DGRAM);
    while (send_one(MSG_DONTWAIT) == 0)
        continue;
}

static long sleep_in_send(void)
{
    return send_one(0);
}

static void empty_queue(void)
{
    while (recv(peer, &(char){0}, 1, MSG_DONTWAIT) == 1)
        continue;
}

static void make_fifo(void)
{
    unlink("file");
    CHECK(mkfifo("file", 0600) == 0);
    used = open(".", O_RDONLY);
    peer = -1;
}

static long sleep_in_openat(void)
{
    return close(openat(used, "file", O_WRONLY));
}

static long sleep_in_open(void)
{
    return close(open("file", O_WRONLY));
}

static void hold_fifo_for_writing(void)
{
    make_fifo();
    CHECK(close(used) == 0);
    const int reader = open("file", O_RDONLY | O_NONBLOCK);
    used = open("file", O_WRONLY);
    CHECK(close(reader) == 0);
}

static long sleep_in_reopen(void)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", used);
    return close(open(path, O_WRONLY));
}

static long sleep_in_reopen_by_link(void)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", used);
    unlink("link");
    CHECK(symlink(path, "link") == 0);
    return close(open("link", O_WRONLY));
}

static void open_reader(void)
{
    peer = open("file", O_RDONLY | O_NONBLOCK);
}

static void take_lease(void)
{
    unlink("file");
    write_file("file", "", 0600);
    peer = open("file", O_RDONLY);
    used = open(".", O_RDONLY);
    CHECK(signal(SIGIO, SIG_IGN) != SIG_ERR && fcntl(peer, F_SETLEASE, F_RDLCK) == 0);
}

static long sleep_in_truncate(void)
{
    return truncate("file", 0);
}

static void end_lease(void)
{
    CHECK(fcntl(peer, F_SETLEASE, F_UNLCK) == 0);
}

static void leave_data_unsent(void)
{
    static char data[1 << 16];
    struct sockaddr_in local = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    used = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&local, sizeof local) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&local, &(socklen_t){sizeof local}) == 0);
    CHECK(setsockopt(used, SOL_SOCKET, SO_SNDBUF, &(int){PAGE}, sizeof(int)) == 0);
    CHECK(connect(used, (struct sockaddr *)&local, sizeof local) == 0);
    peer = accept(listener, NULL, NULL);
    CHECK(setsockopt(used, SOL_SOCKET, SO_LINGER, &(struct linger){1, 600}, sizeof(struct linger)) == 0);
    CHECK(setsockopt(peer, SOL_SOCKET, SO_RCVBUF, &(int){PAGE}, sizeof(int)) == 0 && close(listener) == 0);
    for (int i = 0; i < 16; i++)
        send(used, data, sizeof data, MSG_DONTWAIT);
}

static long sleep_in_close(void)
{
    return close(used);
}

static void reset_peer(void)
{
    CHECK(close(peer) == 0);
    peer = -1;
}

static const struct row {
    const char *name;
    void (*prepare)(void);
    long (*sleep)(void);
    void (*wake)(void);
    bool opens; /* the kernel has taken a number for it already */
} rows[] = {
    {"connect", fill_backlog, sleep_in_connect, accept_one, false},
    {"sendto", fill_queue, sleep_in_send, empty_queue, false},
    {"openat of a FIFO", make_fifo, sleep_in_openat, open_reader, true},
    {"open of a FIFO", make_fifo, sleep_in_open, open_reader, true},
    {"reopening a FIFO", hold_fifo_for_writing, sleep_in_reopen, open_reader, true},
    {"reopening a FIFO by a link", hold_fifo_for_writing, sleep_in_reopen_by_link, open_reader, true},
    {"open under a lease", take_lease, sleep_in_openat, end_lease, true},
    {"truncate under a lease", take_lease, sleep_in_truncate, end_lease, false},
    {"a lingering close", leave_data_unsent, sleep_in_close, reset_peer, false},
};

static void *sleep_in(void *row)
{
    sleeper = gettid();
    while (sleeper != 0)
        sched_yield();
    return (void *)((const struct row *)row)->sleep();
}

/* It is opened before the thread makes its call, so that it takes no number meanwhile. */
static int open_status(void)
{
    char path[64];
    while (sleeper == 0)
        sched_yield();
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", sleeper);
    return open(path, O_RDONLY);
}

static void wait_for_sleep(int status)
{
    char text[256] = "";
    for (sleeper = 0; strstr(text, ") S ") == NULL; usleep(100))
        CHECK(pread(status, text, sizeof text - 1, 0) > 0);
}

static void try_row(const struct row *row)
{
    this_case = row->name;
    row->prepare();
    const int spare = fcntl(STDERR_FILENO, F_DUPFD, 100);
    sleeper = 0;
    const pthread_t thread = start_thread(sleep_in, (void *)(uintptr_t)row);
    const int status = open_status();
    const int lowest = lowest_free_descriptor();
    const int taken = row->opens ? lowest : -1;
    const int next = row->opens ? fcntl(spare, F_DUPFD, lowest + 1) : lowest;
    close(next);
    wait_for_sleep(status);

    EXPECT_EQUAL(dup(spare), row->sleep == sleep_in_close && used < next ? used : next);
    for (int fd = 0; fd < 200; fd++)
        if (fd != taken && fd != peer && fd != spare && (fd == used || fcntl(fd, F_GETFD) < 0 || fd == next))
            EXPECT(dup2(spare, fd) == fd && close(fd) == 0);
    EXPECT_OK(close_range(spare, UINT_MAX, 0));
    EXPECT(chdir(".") == 0 && mkdir("made", 0700) == 0 && rmdir("made") == 0);

    row->wake();
    EXPECT_EQUAL(join_thread(thread), 0);
    close(peer);
    close(status);
}

/* Under a low limit the monitor's descriptors take another place. */
void behaviour(void)
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){this_round % 2 ? 200 : limit.rlim_cur, limit.rlim_max}) ==
          0);
    for (size_t i = 0; this_round % 3 == 0 && i < COUNT(rows); i++)
        try_row(&rows[i]);
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}
