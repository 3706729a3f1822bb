/* Signals of a timer and of children come during waits under a mask, inside handlers and between calls. The
 * output depends on where each one came. */
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static void count(int number)
{
    handled += number;
    getppid();
}

int main(void)
{
    sigset_t none;
    sigset_t children;
    uint64_t history = 0;
    sigemptyset(&none);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = count}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    for (uint32_t i = 0; i < 300; i++) {
        if (i % 2 != 0)
            sigprocmask(SIG_BLOCK, &children, NULL);
        if (i % 5 == 0 && fork() == 0)
            _exit(kill(getppid(), SIGUSR1));
        if (i % 3 == 0)
            sigsuspend(&none);
        if (i % 3 == 1)
            ppoll(NULL, 0, &(struct timespec){0, 200000}, &none);
        sigprocmask(SIG_UNBLOCK, &children, NULL);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        history = history * 31 + (uint64_t)handled;
    }
    printf("%" PRIu64 "\n", history);
    while (wait(NULL) != -1 || waitpid(-1, NULL, WNOHANG) == 0)
        continue;
    return 0;
}
