/* Makes one call with each structure that trace_decoding.py expects to see decoded. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

enum { LEFT = 3, RIGHT = 4 };

static char hello[] = "hello";
static char world[] = " world";
static char room[2][8];
static struct iovec sent[] = {{hello, 5}, {world, 6}};
static struct iovec received[] = {{room[0], 8}, {room[1], 8}};

static void messages(void)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    const struct cmsghdr rights = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(control, &rights, sizeof rights);
    (void)sendmsg(LEFT, &(struct msghdr){NULL, 0, sent, 2, control, sizeof control, 0}, MSG_NOSIGNAL);
    (void)recvmsg(RIGHT, &(struct msghdr){NULL, 0, received, 1, control, sizeof control, 0}, 0);
    struct mmsghdr batch[] = {{.msg_hdr = {.msg_iov = sent, .msg_iovlen = 1}},
                              {.msg_hdr = {.msg_iov = sent + 1, .msg_iovlen = 1}}};
    sendmmsg(LEFT, batch, 2, 0);
    batch[0].msg_hdr.msg_iov = received;
    recvmmsg(RIGHT, batch, 1, 0, NULL);
    struct sockaddr_storage name;
    getsockname(LEFT, (struct sockaddr *)&name, &(socklen_t){sizeof name});
}

static void waits(void)
{
    fd_set set;
    FD_ZERO(&set);
    FD_SET(LEFT, &set);
    FD_SET(RIGHT, &set);
    syscall(SYS_select, RIGHT + 1, &set, NULL, NULL, NULL);
    poll((struct pollfd[]){{LEFT, POLLIN, 0}, {RIGHT, POLLIN | POLLPRI, 0}}, 2, 0);
    const int poller = epoll_create1(0);
    epoll_ctl(poller, EPOLL_CTL_ADD, RIGHT, &(struct epoll_event){EPOLLIN | EPOLLET, {.u64 = 9}});
    epoll_wait(poller, (struct epoll_event[4]){0}, 4, 0);
}

static void commands(void)
{
    struct termios modes;
    const int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    ioctl(RIGHT, FIONREAD, &(int){0});
    ioctl(terminal, TIOCSWINSZ, &(struct winsize){24, 80, 0, 0});
    ioctl(terminal, TIOCGWINSZ, &(struct winsize){0});
    ioctl(terminal, TCGETS, &modes);
    ioctl(LEFT, TCGETS, &modes);
    ioctl(-1, 0x1234, 5L);
    fcntl(-1, F_SETLK, &(struct flock){F_WRLCK, SEEK_SET, 1, 2, 0});
    syscall(SYS_openat2, -1, "x", &(struct open_how){O_WRONLY, 0, RESOLVE_BENEATH}, sizeof(struct open_how));
}

/* Lengths and pointers that are wrong must spoil no line. */
static void nonsense(void)
{
    static struct iovec many[1000];
    for (size_t i = 0; i < sizeof many / sizeof *many; i++)
        many[i] = sent[0];
    syscall(SYS_writev, -1, many, 1000);
    syscall(SYS_writev, -1, 8, 2);
    syscall(SYS_writev, -1, (struct iovec[]){{(void *)8, -1}}, 1);
    syscall(SYS_sendmsg, -1, &(struct msghdr){(void *)8, -1, sent, -1, &(struct cmsghdr){0}, -1, 0}, 0);
    syscall(SYS_poll, 8, -1, 0);
}

int main(void)
{
    int pair[2];
    close_range(LEFT, ~0U, 0);
    if (socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) != 0 || writev(LEFT, sent, 2) < 0 ||
        readv(RIGHT, received, 2) < 0)
        return 1;
    messages();
    waits();
    commands();
    nonsense();
    struct clone_args child = {.flags = CLONE_CLEAR_SIGHAND, .exit_signal = SIGCHLD};
    if (syscall(SYS_clone3, &child, sizeof child) == 0)
        _exit(0);
    wait(NULL);
    return clock_gettime(CLOCK_TAI, &(struct timespec){0});
}
