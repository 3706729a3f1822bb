/* What the syscall table says that a call writes is what the kernel writes.
 *
 * Each case runs twice, in memory that is filled with two different bytes, so that no write goes unseen. */
#include "abi/buffers.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

enum { PART = 1024, PARTS = 4 };

static _Alignas(16) uint8_t memory[PARTS * PART];
static uint8_t listed[sizeof memory];
static char seen[1024]; /* "INDEX:SIZE " for each buffer */
static uint8_t filler;
static int own_memory;

#define AT(part) (memory + (size_t)(part)*PART)
#define CALL(name, ...) make(SYS_##name, (const uint64_t[ARGUMENT_COUNT]){__VA_ARGS__})
#define P(pointer) ((uint64_t)(pointer))
#define A P(AT(0))
#define B P(AT(1))
#define C P(AT(2))

static size_t read_own(void *to, uint64_t from, size_t size)
{
    /* A string is read in blocks, which may run past its end. */
    const ssize_t count = pread(own_memory, to, size, (off_t)from);
    return count > 0 ? (size_t)count : 0;
}

static bool note(void *context, struct buffer buffer)
{
    (void)context;
    snprintf(seen + strlen(seen), sizeof seen - strlen(seen), "%u:%lu ", buffer.index, buffer.size);
    if (buffer.address - A < sizeof memory)
        memset(listed + (buffer.address - A), 1, buffer.size);
    return true;
}

static void prepare(void)
{
    memset(memory, filler, sizeof memory);
}

/* Makes a call, and fails if the kernel changes a byte that is not listed. `seen` gets "IN| OUT". */
static long make(uint32_t number, const uint64_t arg[ARGUMENT_COUNT])
{
    static uint8_t before[sizeof memory];
    struct buffer_rooms rooms;
    const struct buffer_walk walk = {number, arg, &rooms, read_own, note, NULL};
    *seen = '\0';
    assert_true(buffers_in(&walk));
    snprintf(seen + strlen(seen), sizeof seen - strlen(seen), "| ");
    memset(listed, 0, sizeof listed);
    memcpy(before, memory, sizeof memory);
    long result = syscall(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
    result = result == -1 ? -errno : result;
    buffers_out(&walk, result);
    for (size_t i = 0; i < sizeof memory; i++)
        if (memory[i] != before[i] && !listed[i])
            fail_msg("%s wrote byte %zu, and the table lists %s", syscall_row(number)->name, i, seen);
    return result;
}

/* For a call whose buffers start as the filler: it succeeds, and writes the last byte of each. */
static void fills(uint32_t number, const uint64_t arg[ARGUMENT_COUNT])
{
    prepare();
    if (make(number, arg) < 0 || memchr(listed, 1, sizeof listed) == NULL)
        fail_msg("%s failed, or lists no buffer", syscall_row(number)->name);
    for (size_t i = 0; i + 1 < sizeof memory; i++)
        if (listed[i] && !listed[i + 1] && memory[i] == filler && filler == 0xa5)
            fail_msg("%s did not write byte %zu of %s", syscall_row(number)->name, i, seen);
}
#define FILLS(name, ...) fills(SYS_##name, (const uint64_t[ARGUMENT_COUNT]){__VA_ARGS__})

static void fixed_structures(void)
{
    FILLS(stat, P("/"), A);
    FILLS(statx, AT_FDCWD, P("/"), 0, STATX_BASIC_STATS, A);
    FILLS(statfs, P("/"), A);
    FILLS(uname, A);
    FILLS(sysinfo, A);
    FILLS(times, A);
    FILLS(getrusage, RUSAGE_SELF, A);
    FILLS(gettimeofday, A, B);
    FILLS(getitimer, ITIMER_REAL, A);
    FILLS(clock_getres, CLOCK_MONOTONIC, A);
    FILLS(prlimit64, 0, RLIMIT_CORE, 0, A);
    FILLS(getresuid, A, B, C);
    FILLS(getcpu, A, B);
    FILLS(rt_sigaction, SIGUSR1, 0, A, 8);
    FILLS(rt_sigprocmask, SIG_BLOCK, 0, A, 8);
    FILLS(sigaltstack, 0, A);
    FILLS(pipe2, A, 0);
    FILLS(getcwd, A, PART);
    FILLS(readlink, P("/proc/self/exe"), A, 3);
    FILLS(sched_getaffinity, 0, PART, A);
    FILLS(mincore, P(memory) & ~UINT64_C(4095), 4097, A);
    FILLS(capget, P(((uint32_t[]){_LINUX_CAPABILITY_VERSION_1, 0})), A);
    FILLS(capget, P(((uint32_t[]){_LINUX_CAPABILITY_VERSION_3, 0})), A);
}

static void commands(void)
{
    const int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    const int set = semget(IPC_PRIVATE, 2, 0600);
    FILLS(ioctl, terminal, TCGETS, A);
    FILLS(ioctl, terminal, TIOCGWINSZ, A);
    FILLS(ioctl, terminal, TIOCGPTN, A);
    FILLS(ioctl, terminal, FIONREAD, A);
    FILLS(fcntl, terminal, F_GETOWN_EX, A);
    FILLS(prctl, PR_GET_NAME, A);
    FILLS(prctl, PR_GET_PDEATHSIG, A);
    FILLS(semctl, set, 0, IPC_STAT, A);
    struct buffer_rooms rooms;
    assert_false(buffers_in(&(struct buffer_walk){SYS_semctl, (uint64_t[ARGUMENT_COUNT]){set, 0, GETALL, A},
                                                  &rooms, read_own, note, NULL}));
    semctl(set, 0, IPC_RMID);
    const int segment = shmget(IPC_PRIVATE, 1, 0600);
    FILLS(shmctl, segment, IPC_STAT, A);
    FILLS(shmctl, 0, IPC_INFO, A);
    FILLS(shmctl, 0, SHM_INFO, A);
    shmctl(segment, IPC_RMID, NULL);
    const int queue = msgget(IPC_PRIVATE, 0600);
    FILLS(msgctl, queue, IPC_STAT, A);
    assert_int_equal(CALL(msgsnd, queue, P(((long[]){1, 2})), 3, 0), 0);
    assert_string_equal(seen, "1:11 | ");
    FILLS(msgrcv, queue, A, 100, 0, 0);
    msgctl(queue, IPC_RMID, NULL);
    CALL(seccomp, SECCOMP_SET_MODE_FILTER, -1, P((&(struct sock_fprog){3, (struct sock_filter *)AT(0)})));
    assert_string_equal(seen, "2:16 2:24 | ");
}

/* Returns a datagram socket that is connected to itself. */
static int echo_socket(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_TIMESTAMP, &(int){1}, sizeof(int)), 0);
    return fd;
}

static void vectors_and_messages(void)
{
    const int fd = echo_socket();
    struct iovec parts[] = {{AT(0), 2}, {AT(1), 5}, {AT(1) + 8, 5}};
    struct mmsghdr *batch = (struct mmsghdr *)AT(3);
    prepare();
    assert_int_equal(CALL(writev, fd, P(parts), 2), 7);
    assert_string_equal(seen, "1:32 1:2 1:5 | ");
    assert_int_equal(CALL(readv, fd, P(parts), 3), 7);
    assert_string_equal(seen, "1:48 | 1:2 1:5 ");

    /* The address is cut to its room, although the kernel gives its whole length. */
    assert_int_equal(write(fd, "abc", 3), 3);
    batch->msg_hdr = (struct msghdr){AT(2), 4, parts, 3, AT(2) + 64, 100, 0};
    assert_int_equal(CALL(recvmsg, fd, P(batch), 0), 3);
    assert_string_equal(seen, "1:56 1:48 | 1:4 1:8 1:4 1:4 1:32 1:2 1:1 ");
    FILLS(getsockname, fd, A, P(&(socklen_t){3}));
    FILLS(getsockopt, fd, SOL_SOCKET, SO_TYPE, A, P(&(socklen_t){100}));

    batch[0].msg_hdr = batch[1].msg_hdr = (struct msghdr){.msg_iov = parts, .msg_iovlen = 1};
    assert_int_equal(CALL(sendmmsg, fd, P(batch), 2, 0), 2);
    assert_string_equal(seen, "1:128 1:16 1:2 1:16 1:2 | 1:4 1:4 ");
    FILLS(recvfrom, fd, A, 1, MSG_TRUNC, B, P(&(socklen_t){100}));
    batch[0].msg_hdr = batch[1].msg_hdr = (struct msghdr){.msg_iov = parts, .msg_iovlen = 1};
    assert_int_equal(CALL(recvmmsg, fd, P(batch), 2, MSG_DONTWAIT), 1);
    assert_string_equal(seen, "1:128 1:16 1:16 | 1:4 1:8 1:4 1:2 ");
    assert_int_equal(CALL(ioctl, fd, SIOCGIFCONF, P((&(struct ifconf){PART, {(char *)AT(0)}}))), 0);
    assert_true(listed[sizeof(struct ifreq) - 1]);
}

static void ignore(int number)
{
    (void)number;
}

static void waits_and_strings(void)
{
    const int fd = echo_socket();
    const int poller = epoll_create1(0);
    epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLOUT});
    FILLS(epoll_wait, poller, A, 8, 0);
    memset(memory, 0, sizeof memory);
    assert_int_equal(CALL(pselect6, 65, A, 0, B, C, P(((uint64_t[]){C + 16, 8}))), 0);
    assert_string_equal(seen, "1:16 3:16 4:16 5:16 5:8 | 1:16 3:16 4:16 ");
    *(struct pollfd *)AT(0) = (struct pollfd){fd, POLLOUT, 0};
    assert_int_equal(CALL(poll, A, 1, 0), 1);

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    const long interrupted = CALL(nanosleep, P(&(struct timespec){.tv_sec = 1000}), A);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    assert_int_equal(interrupted, -EINTR);
    assert_string_equal(seen, "0:16 | 1:16 ");

    memcpy(AT(0), "/no/such", sizeof "/no/such");
    assert_int_equal(CALL(execve, A, P(((uint64_t[]){A + 4, A + 8, 0})), 0), -ENOENT);
    assert_string_equal(seen, "0:9 1:24 1:5 1:1 | ");
}

static void the_kernel_agrees(void **state)
{
    (void)state;
    own_memory = open("/proc/self/mem", O_RDONLY);
    for (filler = 0xa5; filler != 0; filler = filler == 0xa5 ? 0x5a : 0) {
        fixed_structures();
        commands();
        vectors_and_messages();
        waits_and_strings();
    }
}

static void each_count_is_a_number_or_points_to_one(void **state)
{
    (void)state;
    for (uint32_t number = 0; number < SYSCALL_LIMIT; number++)
        for (uint32_t i = 0; i < ARGUMENT_COUNT; i++) {
            const struct argument argument = syscall_row(number)->arg[i];
            const enum argument_type counter = syscall_row(number)->arg[argument.counter].type;
            assert_int_equal(argument.flow != 0, argument.type >= ARG_BYTES);
            if (argument.extent == EXTENT_SIZED)
                assert_int_equal(counter, ARG_INT32);
            else if (argument.extent != EXTENT_ONE)
                assert_true(counter == ARG_INT || counter == ARG_UINT || counter == ARG_SIZE);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_kernel_agrees),
                                       cmocka_unit_test(each_count_is_a_number_or_points_to_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
