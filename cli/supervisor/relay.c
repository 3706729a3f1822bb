#include "cli/supervisor/relay.h"

#include "cli/base/context.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void give_up(const char *why)
{
    fprintf(stderr, "lzbox: %s\n", why);
    _exit(EXIT_UNUSABLE);
}

static void make_pending(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static void let_in(int number)
{
    const sigset_t set = only(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

/* When the program goes on, the supervisor sends news and then SIGCONT, which discards a pending stop. So
 * with the stop made pending first, either the news or the SIGCONT arrives in time. SIGSTOP cannot be kept
 * pending, so the supervisor sends it.
 */
static void stop_likewise(int channel, int number)
{
    if (number == SIGSTOP)
        return;
    const sigset_t set = only(number);
    make_pending(number);
    if (poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, 0) > 0)
        sigtimedwait(&set, NULL, &(struct timespec){0});
    let_in(number);
}

static _Noreturn void end_likewise(int status)
{
    if (WIFSIGNALED(status)) {
        prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
        make_pending(WTERMSIG(status));
        let_in(WTERMSIG(status));
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static void take_news(int channel, pid_t child)
{
    struct program_news news;
    /* A supervisor that ends with a signal unread resets the connection, and its last news come after that.
     */
    if (recv(channel, &news, sizeof news, 0) != sizeof news &&
        recv(channel, &news, sizeof news, MSG_DONTWAIT) != sizeof news) {
        waitpid(child, NULL, 0);
        give_up("the supervisor has ended, and so the program cannot go on");
    }
    if (WIFSTOPPED(news.status)) {
        stop_likewise(channel, WSTOPSIG(news.status));
    } else if (!WIFCONTINUED(news.status)) {
        if (news.supervisor_ends)
            waitpid(child, NULL, 0);
        end_likewise(news.status);
    }
}

static void pass_signal(int signals, int channel, pid_t supervisor)
{
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info || (pid_t)info.ssi_pid == supervisor ||
        info.ssi_signo == SIGCHLD)
        return;
    const struct relayed_signal message = {(int)info.ssi_signo, info.ssi_code, (pid_t)info.ssi_pid};
    send(channel, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void relay(int channel, pid_t child)
{
    pid_t supervisor = child;
    recv(channel, &supervisor, sizeof supervisor, 0);
    sigset_t all;
    sigfillset(&all);
    const int signals = signalfd(-1, &all, SFD_NONBLOCK);
    if (signals < 0)
        give_up("cannot pass signals on: signalfd failed");
    for (;;) {
        struct pollfd events[] = {{.fd = signals, .events = POLLIN}, {.fd = channel, .events = POLLIN}};
        poll(events, 2, -1);
        if (events[0].revents != 0)
            pass_signal(signals, channel, supervisor);
        if (events[1].revents != 0)
            take_news(channel, child);
    }
}
