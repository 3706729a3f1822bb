/* While SIGSYS rains on a thread, from any source in the sandbox, none of its calls is skipped. */
#include "tests/behaviour/support/behaviour.h"

#include <time.h>

enum { DROPS = 400, PIDFD_FOR_THREAD = O_EXCL, SIGNAL_THE_THREAD = 1 };

static pid_t target;
static atomic_int *raining;
static int ends[2], process_fd, thread_fd;

static bool by_tgkill(void)
{
    return tgkill(target, target, SIGSYS) == 0;
}

/* Before Linux 6.9 no pidfd stands for a thread. */
static bool by_pidfd_of_thread(void)
{
    return thread_fd < 0 || syscall(SYS_pidfd_send_signal, thread_fd, SIGSYS, NULL, 0) == 0;
}

static bool by_pidfd_with_flag(void)
{
    const siginfo_t info = {.si_signo = SIGSYS, .si_code = SI_QUEUE};
    return thread_fd < 0 || syscall(SYS_pidfd_send_signal, process_fd, SIGSYS, &info, SIGNAL_THE_THREAD) == 0;
}

static bool by_descriptor(void)
{
    char byte = 0;
    return write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1;
}

static const struct {
    const char *name;
    bool (*send)(void);
} sources[] = {{"tgkill", by_tgkill},
               {"a thread's pidfd", by_pidfd_of_thread},
               {"PIDFD_SIGNAL_THREAD", by_pidfd_with_flag},
               {"F_SETSIG", by_descriptor}};

static void *rain(void *unused)
{
    for (int i = 0; i < DROPS; i++) {
        CHECK(sources[this_round % COUNT(sources)].send());
        for (volatile int pause = 0; pause < i * 8; pause++)
            continue;
    }
    *raining = false;
    return unused;
}

/* The number of the first call is not in the code before its `syscall`. */
static int skipped_closes(void)
{
    return (syscall(SYS_close, -1) != -1) + (close(-1) != -1);
}

static void close_in_the_rain(void)
{
    int wrong = 0;
    while (*raining)
        wrong += skipped_closes();
    EXPECT_EQUAL(wrong, 0);
}

/* A read that gives 0 and a write that gives 1 only look as if they were skipped. */
static void rain_from_timer(void)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGSYS, ._sigev_un._tid = target};
    timer_t timer = NULL;
    const int fd = open("count", O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(fd >= 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    int wrong = 0;
    for (int i = 0; i < DROPS; i++) {
        char byte;
        CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 2000 + i * 60}, NULL) == 0);
        for (int j = 0; j < 16; j++)
            wrong += skipped_closes();
        wrong += write(fd, "x", 1) != 1 || read(fd, &byte, 1) != 0;
    }
    EXPECT_EQUAL(wrong, 0);
    EXPECT_EQUAL(lseek(fd, 0, SEEK_CUR), DROPS);
    CHECK(timer_delete(timer) == 0 && close(fd) == 0);
}

static void prepare(void)
{
    target = getpid();
    raining = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    process_fd = (int)syscall(SYS_pidfd_open, target, 0);
    thread_fd = (int)syscall(SYS_pidfd_open, target, PIDFD_FOR_THREAD);
    CHECK(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, target}) == 0);
    CHECK(fcntl(ends[0], F_SETSIG, SIGSYS) == 0 && fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
}

/* The rounds go through each source, with each kind of sender, with and without a handler. */
void behaviour(void)
{
    if (raining == NULL)
        prepare();
    if (this_round < ROUNDS / 2)
        signal(SIGSYS, SIG_IGN);
    else
        on_signal(SIGSYS, count_signal, SA_RESTART);
    *raining = true;
    this_case = this_round % 3 == 2 ? "timer" : sources[this_round % COUNT(sources)].name;
    if (this_round % 3 == 0) {
        const pthread_t thread = start_thread(rain, NULL);
        close_in_the_rain();
        join_thread(thread);
    } else if (this_round % 3 == 1) {
        const pid_t child = fork();
        if (child == 0)
            _exit(rain(NULL) != NULL);
        close_in_the_rain();
        EXPECT_EQUAL(wait_status(child), 0);
    } else {
        rain_from_timer();
    }
}
