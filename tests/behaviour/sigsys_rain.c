/* While SIGSYS rains on a thread, from another thread, another process or a timer, none of its calls is
 * skipped. */
#include "tests/behaviour/support/behaviour.h"

#include <time.h>

enum { DROPS = 400 };

static pid_t target;
static atomic_int *raining;

static void *rain(void *unused)
{
    for (int i = 0; i < DROPS; i++) {
        CHECK(tgkill(target, target, SIGSYS) == 0);
        for (volatile int pause = 0; pause < i * 8; pause++)
            continue;
    }
    *raining = false;
    return unused;
}

static void close_in_the_rain(void)
{
    int wrong = 0;
    while (*raining)
        wrong += syscall(SYS_close, -1) != -1 || close(-1) != -1;
    EXPECT_EQUAL(wrong, 0);
}

/* The kernel sends these itself. A read that gives 0 and a write that gives 1 only look as if they were
 * skipped. */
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
        CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 2000 + i * 20}, NULL) == 0);
        for (int j = 0; j < 4; j++)
            wrong += close(-1) != -1;
        wrong += write(fd, "x", 1) != 1 || read(fd, &byte, 1) != 0;
    }
    EXPECT_EQUAL(wrong, 0);
    EXPECT_EQUAL(lseek(fd, 0, SEEK_CUR), DROPS);
    CHECK(timer_delete(timer) == 0 && close(fd) == 0);
}

void behaviour(void)
{
    target = getpid();
    if (raining == NULL)
        raining = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (this_round % 2 == 0)
        signal(SIGSYS, SIG_IGN);
    else
        on_signal(SIGSYS, count_signal, SA_RESTART);
    *raining = true;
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
