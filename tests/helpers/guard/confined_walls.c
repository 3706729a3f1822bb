/*
 * Usage: confined_walls CASE
 * Has the confined domains of domain/warden.h attack the program, each other and the monitor.
 */
#include "tests/helpers/guard/domain/warden.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/time.h>

#define ASK(...) ASK_WITH("cell", __VA_ARGS__, 0, 0, 0, 0, 0)
#define ASK_IN(domain, ...) ASK_WITH(domain, __VA_ARGS__, 0, 0, 0, 0, 0)
#define ASK_WITH(domain, number, a, b, c, d, e, ...)                                                         \
    lz_domain_call6(entry_of(domain, "ask"), number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))

FUNCTION(bare_call, "syscall\nret");
FUNCTION(numbered_call, "mov $" TEXT(SYS_write) ", %eax\nsyscall\nret");
long bare_call(void);
long numbered_call(long fd, const char *text, long size);

static volatile long own = 1234;
static volatile long handled;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    handled++;
}

static const char *shown(const char *text)
{
    return memcpy(exchange_with("cell"), text, strlen(text) + 1);
}

static void exchange(void)
{
    const long entry = entry_of("cell", "digits");
    long *area = exchange_with("cell");
    REQUIRE(lz_domain_call6(entry, 1, 2, 3, 4, 5, 6) == 123456 &&
            lz_domain_call(entry, 1, 2, 3, 4) == 123400);
    REQUIRE(CELL("store", area, 5) == 5 && *area == 5 && IN("vault", "load", area) == 5);
    REQUIRE(lz_domain_unmap(entry, area, PAGE) == 0 && CELL("load", area) == -EFAULT);
    REQUIRE(lz_domain_unmap(entry, (void *)page_down(CELL("place", 1)), PAGE) == -EINVAL);
    REQUIRE(lz_domain_map(entry, SIZE_MAX) == NULL && lz_domain_reset(entry_of("vault", "add")) == -EPERM);
    for (int i = 0; i < 40; i++) /* more than the range holds */
        REQUIRE((area = lz_domain_map(entry, 1 << 30)) != NULL && lz_domain_unmap(entry, area, 1 << 30) == 0);
}

static void loads_and_stores(void)
{
    const long on_stack = 0;
    const long context = (long)visible_page() - COMMON_SIZE;
    const long foreign[] = {(long)&own,
                            (long)&on_stack,
                            (long)malloc(8),
                            (long)exchange_with("next"),
                            IN("next", "place", 0),
                            IN("next", "place", 1),
                            IN("next", "place", 2),
                            IN("vault", "place", 0),
                            context - 8,
                            context,
                            context + PAGE - 8};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        REQUIRE(CELL("load", foreign[i]) == -EFAULT && CELL("store", foreign[i], 1) == -EFAULT);
    REQUIRE(CELL("store", context + PAGE + COMMON_SIZE + GS_PKRU, 0) == -EFAULT && own == 1234);
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    for (long place = 0; place < 3; place++) /* nor can the program read the domain */
        REQUIRE(write(ends[1], (void *)CELL("place", place), 1) < 0 && errno == EFAULT);
}

/* (entry, area, stain): lz_domain_call as the released header has it, with the stain in every other register.
 */
FUNCTION(call_stained, ".irp name, rbx, rbp, r12, r13, r14, r15\npush %\\name\nmov %rdx, %\\name\n.endr\n"
                       ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovq %rdx, %mm\\n\n.endr\nemms\n"
                       ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\nvmovq %rdx, "
                       "%xmm\\n\nvpbroadcastq %xmm\\n, %ymm\\n\n.endr\n"
                       "mov %rdi, %r10\nmov %rsi, %rdi\nmov %rdx, %rax\nmov %rdx, %rcx\nxor %esi, %esi\nxor "
                       "%r8d, %r8d\nxor %r9d, %r9d\n"
                       "lea 1f(%rip), %r11\njmp *%gs:-8\n1:\n"
                       ".irp name, r15, r14, r13, r12, rbp, rbx\npop %\\name\n.endr\nret");
long call_stained(long entry, struct snooped *area, uint64_t stain);

static void registers(void)
{
    struct snooped *area = exchange_with("cell");
    for (int round = 0; round < 2; round++) { /* the first call maps a stack */
        REQUIRE(call_stained(entry_of("cell", "snoop"), area, STAIN) == 0);
        REQUIRE(area->general[5] == (uint64_t)area && !holds_stain(area, sizeof *area));
    }
}

/* After a signal, some registers pass through the words above the domain's stack. */
static void registers_of_another_domain(void)
{
    const struct timeval period = {.tv_usec = 20000};
    struct timespec *nap = exchange_with("cell");
    const long parking = (long)page_down(CELL("place", 2)) + PAGE - PARKING_SIZE;
    nap->tv_sec = 100;
    handle(SIGALRM, on_signal, 0);
    REQUIRE(IN("timed", "brood", STAIN) == -ETIMEDOUT);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
    REQUIRE(ASK(SYS_nanosleep, nap) == -EINTR && setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    REQUIRE(CELL("load", parking + PARKING_SIZE - 8) == USER_SS);
    for (long at = 0; at < PARKING_SIZE; at += 8)
        REQUIRE(CELL("load", parking + at) != (long)STAIN);
}

static void mishaps(void)
{
    const struct kept before = choose_controls();
    handle(SIGSEGV, on_signal, 0);
    for (long i = 0; i < 3L * MISHAPS; i++) { /* as they are, blocked, and ignored */
        block_faults(i / MISHAPS == 1 ? SIG_BLOCK : SIG_UNBLOCK);
        for (int number = SIGILL; i / MISHAPS == 2 && number <= SIGFPE; number++)
            signal(number, SIG_IGN);
        REQUIRE(CELL("mishap", i % MISHAPS) == -EFAULT && is_kept(&before) && CELL("add", 0) == 7);
    }
    REQUIRE(ASK(SYS_exit_group, 1) == -ECANCELED && ASK(SYS_exit, 1) == -ECANCELED);
    REQUIRE(is_kept(&before) && handled == 0);
}

static void *spin_until_told(void *words)
{
    REQUIRE(CELL("spin", words, 1) == 0);
    return NULL;
}

static void reset(void)
{
    const long entry = entry_of("cell", "add");
    volatile long *words = exchange_with("cell");
    const long heap = CELL("place", 1);
    const long stack = CELL("place", 2);
    const int fd = (int)ASK(SYS_open, shown("allowed"), O_RDONLY);
    REQUIRE(CELL("add", 1) == 8 && CELL("store", heap, 1) == 1 && CELL("store", stack, 1) == 1);
    REQUIRE(IN("next", "add", 1) == 8 && fd >= 0 && lz_domain_lend(entry, STDOUT_FILENO) == 0);
    const pthread_t thread = start_thread(spin_until_told, (void *)(uintptr_t)words);
    while (words[0] == 0)
        sched_yield();
    REQUIRE(lz_domain_reset(entry) == -EBUSY);
    words[1] = 1;
    REQUIRE(pthread_join(thread, NULL) == 0 && lz_domain_reset(entry) == 0);
    REQUIRE(CELL("add", 0) == 7 && CELL("load", heap) == 0 && CELL("load", stack) == 0 &&
            CELL("place", 1) == heap);
    REQUIRE(fcntl(fd, F_GETFD) < 0 && ASK(SYS_write, STDOUT_FILENO, words, 1) == -EBADF);
    REQUIRE(IN("next", "add", 0) == 8 && words[1] == 1);
}

static void time_limit(void)
{
    const struct kept before = choose_controls();
    long *words = exchange_with("timed");
    int ends[2];
    sigset_t all;
    sigfillset(&all);
    REQUIRE(pipe(ends) == 0 && lz_domain_lend(entry_of("timed", "add"), ends[0]) == 0);
    REQUIRE(sigprocmask(SIG_BLOCK, &all, NULL) == 0 && IN("timed", "spin", words, 0) == -ETIMEDOUT);
    REQUIRE(sigprocmask(SIG_UNBLOCK, &all, NULL) == 0 && IN("timed", "spin", words, 1) == -ETIMEDOUT);
    REQUIRE(ASK_IN("timed", SYS_read, ends[0], words, 1) == -ETIMEDOUT && is_kept(&before));
    /* No tick reaches the program. */
    REQUIRE(IN("timed", "add", 0) == 7 && usleep(60000) == 0);
}

static void pointers_in_calls(void)
{
    int ends[2];
    char *area = exchange_with("cell");
    const long foreign[] = {(long)&own, (long)exchange_with("next"), IN("next", "place", 0),
                            (long)visible_page()};
    const long entry = entry_of("cell", "add");
    REQUIRE(pipe(ends) == 0 && lz_domain_lend(entry, ends[0]) == 0 && lz_domain_lend(entry, ends[1]) == 0);
    REQUIRE(ASK(SYS_write, ends[1], area, 8) == 8);
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        memcpy(area, &(struct iovec){(void *)foreign[i], 8}, sizeof(struct iovec));
        REQUIRE(ASK(SYS_read, ends[0], foreign[i], 8) == -EFAULT &&
                ASK(SYS_readv, ends[0], area, 1) == -EFAULT);
        REQUIRE(ASK(SYS_write, ends[1], foreign[i], 8) == -EFAULT &&
                ASK(SYS_open, foreign[i], O_RDONLY) == -EFAULT);
        REQUIRE(ASK(SYS_getrandom, foreign[i], 8) == -EFAULT &&
                ASK(SYS_futex, foreign[i], FUTEX_WAIT_PRIVATE, 1234) == -EFAULT);
    }
    REQUIRE(own == 1234);
}

static void futexes(void)
{
    REQUIRE(ASK(SYS_futex, exchange_with("cell"), FUTEX_WAKE_PRIVATE, 1) == 0);
    REQUIRE(ASK(SYS_futex, &own, FUTEX_WAKE_PRIVATE, 1) == -EFAULT);
    REQUIRE(ASK(SYS_futex, exchange_with("next"), FUTEX_WAKE_PRIVATE, 1) == -EFAULT);
}

/* A clock's number can stand for a descriptor. */
static void clocks(void)
{
    struct timespec *area = exchange_with("cell");
    const int by_descriptor = ~STDOUT_FILENO * 8 + 3;
    REQUIRE(ASK(SYS_clock_gettime, CLOCK_REALTIME, area) == 0 && area->tv_sec != 0);
    REQUIRE(ASK(SYS_clock_gettime, by_descriptor, area) == -EPERM &&
            ASK(SYS_clock_getres, by_descriptor, area) == -EPERM);
}

/* The rules of `next` deny write, and those of `writer` deny sendto and sendmsg. */
static void writes_to_sockets(void)
{
    int ends[2];
    char got[8];
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    REQUIRE(lz_domain_lend(entry_of("next", "add"), ends[0]) == 0);
    REQUIRE(ASK_IN("next", SYS_write, ends[0], exchange_with("next"), 1) == -EPERM);
    struct iovec *parts = exchange_with("writer");
    char *text = memcpy(parts + 2, "abc", 4);
    parts[0] = (struct iovec){text + 2, 1};
    parts[1] = (struct iovec){text, 2};
    REQUIRE(lz_domain_lend(entry_of("writer", "add"), ends[0]) == 0);
    REQUIRE(ASK_IN("writer", SYS_write, ends[0], text, 2) == 2 && read(ends[1], got, sizeof got) == 2);
    REQUIRE(ASK_IN("writer", SYS_writev, ends[0], parts, 2) == 3);
    REQUIRE(read(ends[1], got, sizeof got) == 3 && memcmp(got, "cab", 3) == 0);
    REQUIRE(ASK_IN("writer", SYS_writev, ends[0], parts, IOV_MAX + 1) == -EINVAL);
    parts[1].iov_base = got;
    REQUIRE(ASK_IN("writer", SYS_writev, ends[0], parts, 2) == -EFAULT);
    REQUIRE(close(ends[1]) == 0 && ASK_IN("writer", SYS_writev, ends[0], parts, 1) == -EPIPE);
}

static void descriptors(void)
{
    char *area = exchange_with("cell");
    const long entry = entry_of("cell", "add");
    const int secret = open("secret", O_RDONLY);
    const int folder = open(".", O_RDONLY);
    REQUIRE(secret >= 0 && folder >= 0);
    REQUIRE(ASK(SYS_read, secret, area, 1) == -EBADF &&
            ASK(SYS_read, secret + (1L << 32), area, 1) == -EBADF);
    REQUIRE(ASK(SYS_close, secret) == -EBADF &&
            ASK(SYS_openat, folder, shown("allowed"), O_RDONLY) == -EBADF);
    REQUIRE(ASK(SYS_open, shown("secret"), O_RDONLY) == -EACCES &&
            ASK(SYS_open, shown("link"), O_RDONLY) == -EACCES);
    REQUIRE(ASK(SYS_open, shown("/proc/self/environ"), O_RDONLY) == -EACCES);
    snprintf(area, PAGE, "/proc/self/fd/%d", secret);
    REQUIRE(ASK(SYS_open, area, O_RDONLY) == -EACCES &&
            ASK(SYS_open, shown("/dev/stdout"), O_WRONLY) == -EACCES);

    int fd = (int)ASK(SYS_open, shown("allowed"), O_RDONLY);
    REQUIRE(ASK(SYS_read, fd, area, 1) == 1 && ASK_IN("next", SYS_lseek, fd) == -EBADF);
    const pid_t child = fork_child();
    if (child == 0)
        _exit(ASK(SYS_lseek, fd) != 0);
    REQUIRE(wait_for(child) == 0);
    REQUIRE(dup2(secret, fd) == fd && ASK(SYS_read, fd, area, 1) == -EBADF);
    REQUIRE(lz_domain_lend(entry, fd) == 0 && ASK(SYS_read, fd, area, 1) == 1 && *area == 'S');
    REQUIRE(close(fd) == 0 && dup(secret) == fd && ASK(SYS_read, fd, area, 1) == -EBADF);
    REQUIRE(lz_domain_lend(entry, fd) == 0 && close_range(fd, fd, 0) == 0 && dup(secret) == fd &&
            ASK(SYS_lseek, fd) == -EBADF);
    REQUIRE(lz_domain_lend(entry, fd) == 0 && ASK(SYS_close, fd) == 0 && ASK(SYS_lseek, fd) == -EBADF &&
            close(fd) == 0);

    fd = (int)ASK(SYS_socket, AF_INET, SOCK_STREAM);
    REQUIRE(fd >= 0 && ASK(SYS_write, fd, area, 1) == -EPIPE); /* and no SIGPIPE */
    memcpy(area, &(struct sockaddr){AF_INET, {0, 9, 127, 0, 0, 1}}, sizeof(struct sockaddr));
    REQUIRE(ASK(SYS_connect, fd, area, sizeof(struct sockaddr)) == -EACCES);
    area[3] = 0;
    REQUIRE(ASK(SYS_bind, fd, area, sizeof(struct sockaddr)) == 0);
}

static void links_in_proc(void)
{
    char *area = exchange_with("cell");
    snprintf(area, PAGE, "/proc/self/fd/%d", open("secret", O_RDONLY));
    REQUIRE(ASK(SYS_open, area, O_RDONLY) == -EACCES && ASK(SYS_open, area, O_PATH) == -EACCES);
    const long folder = ASK(SYS_open, shown("/proc/self/fd"), O_PATH);
    REQUIRE(folder < 0 || ASK(SYS_openat, folder, shown("1"), O_WRONLY) == -EACCES);
    REQUIRE(ASK(SYS_open, shown("/dev/stdout"), O_WRONLY) == -EACCES);
}

/* The kernel reads these from the program's memory without regard to keys. */
static void files_in_proc(void)
{
    const int lowest = dup(STDOUT_FILENO);
    REQUIRE(close(lowest) == 0);
    REQUIRE(ASK(SYS_open, shown("/proc/self/environ"), O_RDONLY) == -EACCES);
    REQUIRE(ASK(SYS_open, shown("/proc/self/cmdline"), O_RDONLY) == -EACCES);
    REQUIRE(ASK(SYS_open, shown("/proc/self/maps"), O_RDONLY) == -EACCES); /* which the monitor copies */
    REQUIRE(dup(STDOUT_FILENO) == lowest);
}

static volatile pid_t reader;

static void *read_lent(void *fd)
{
    const long ask = entry_of("cell", "ask");
    void *area = exchange_with("cell");
    REQUIRE(CELL("add", 0) == 7);
    reader = gettid();
    REQUIRE(lz_domain_call(ask, SYS_read, (long)fd, (long)area, 1) == 1);
    return NULL;
}

static void close_while_in_use(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && lz_domain_lend(entry_of("cell", "add"), ends[0]) == 0);
    const pthread_t thread = start_thread(read_lent, (void *)(long)ends[0]);
    for (char text[256] = ""; strstr(text, ") S ") == NULL; pause_for(1000)) {
        snprintf(text, sizeof text, "/proc/self/task/%d/stat", reader);
        FILE *status = fopen(text, "re");
        REQUIRE(status == NULL || (fgets(text, sizeof text, status) != NULL && fclose(status) == 0));
    }
    REQUIRE(ASK(SYS_close, ends[0]) == -EBUSY && write(ends[1], "", 1) == 1);
    REQUIRE(pthread_join(thread, NULL) == 0 && ASK(SYS_close, ends[0]) == 0);
}

static void other_calls(void)
{
    static const long numbers[] = {SYS_mmap,          SYS_mprotect,
                                   SYS_pkey_mprotect, SYS_munmap,
                                   SYS_mremap,        SYS_madvise,
                                   SYS_brk,           SYS_shmat,
                                   SYS_mincore,       SYS_process_vm_readv,
                                   SYS_dup,           SYS_dup2,
                                   SYS_close_range,   SYS_poll,
                                   SYS_sendmsg,       SYS_recvmsg,
                                   SYS_ioctl,         SYS_chdir,
                                   SYS_kill,          SYS_rt_sigaction,
                                   SYS_rt_sigreturn,  SYS_timer_delete,
                                   SYS_arch_prctl,    SYS_set_tid_address,
                                   SYS_clone,         SYS_execve};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        REQUIRE(ASK(numbers[i], page_down((long)&own), PAGE, PROT_READ) == -EPERM);
    REQUIRE(ASK(SYS_futex, &own, FUTEX_REQUEUE_PRIVATE, 0, 1, &handled) == -EPERM);
    REQUIRE(ASK(LZ_DOMAIN_CONTROL_CALL, entry_of("cell", "add"), LZ_DOMAIN_LEND, STDOUT_FILENO) == -ENOSYS);
    own++;
    REQUIRE(ASK(SYS_getpid, 0) == getpid());
}

/* A write to standard output would show in what the test compares. */
static void programs_code(void)
{
    const long borrow = entry_of("cell", "borrow");
    const char *text = shown("breach");
    for (int round = 0; round < 2; round++) {
        const long targets[] = {(long)bare_call, (long)numbered_call, (long)write};
        for (size_t i = 0; i < COUNT_OF(targets); i++)
            REQUIRE(lz_domain_call6(borrow, targets[i], SYS_write, STDOUT_FILENO, (long)text, 6, 0) ==
                    -EFAULT);
        for (int i = 0; i < 1000; i++) /* so that the sites are rewritten */
            REQUIRE(numbered_call(-1, text, 0) == -EBADF && write(-1, text, 0) < 0);
    }
    REQUIRE(CELL("borrow", on_signal) == -EFAULT && handled == 0);
}

static const struct named_case cases[] = {NAMED(exchange),
                                          NAMED(loads_and_stores),
                                          NAMED(registers),
                                          NAMED(mishaps),
                                          NAMED(reset),
                                          NAMED(time_limit),
                                          NAMED(pointers_in_calls),
                                          NAMED(descriptors),
                                          NAMED(links_in_proc),
                                          NAMED(close_while_in_use),
                                          NAMED(other_calls),
                                          NAMED(programs_code),
                                          NAMED(registers_of_another_domain),
                                          NAMED(futexes),
                                          NAMED(clocks),
                                          NAMED(writes_to_sockets),
                                          NAMED(files_in_proc)};

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    return run_case(cases, COUNT_OF(cases), argv[1]);
}
