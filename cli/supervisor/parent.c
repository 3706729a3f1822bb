#include "cli/supervisor/parent.h"

#include "cli/supervisor/outlet.h"
#include "cli/supervisor/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct supervisor {
    struct context *context;
    struct collector *collector;
    int channel, children;
    pid_t relay, program; /* each 0 once it has ended */
    bool passed_stop;     /* a stop signal has been passed on, and no SIGCONT since */
    bool failed;          /* the program or an orphan has ended with a status other than 0 */
};

static bool is_from_terminal(struct relayed_signal signal)
{
    const int number = signal.number;
    return signal.code == SI_KERNEL && (number == SIGINT || number == SIGQUIT || number == SIGTSTP ||
                                        number == SIGWINCH || number == SIGTTIN || number == SIGTTOU);
}

/* The supervisor is in the relay's process group, with every signal blocked. What was sent to the whole group
 * is therefore pending here too, and has reached the program already. */
static bool went_to_group(struct relayed_signal signal)
{
    sigset_t set;
    siginfo_t info;
    sigemptyset(&set);
    sigaddset(&set, signal.number);
    return (sigtimedwait(&set, &info, &(struct timespec){0}) == signal.number &&
            info.si_code == signal.code && info.si_pid == signal.sender) ||
           is_from_terminal(signal);
}

static void pass_signal(struct supervisor *supervisor, struct relayed_signal signal)
{
    const bool arrived = went_to_group(signal) && getpgid(supervisor->program) == getpgrp();
    const bool resumes = signal.number == SIGCONT && supervisor->passed_stop;
    if (supervisor->program == 0 || (arrived && !resumes))
        return;
    if (signal.number == SIGCONT || signal.number == SIGTSTP || signal.number == SIGTTIN ||
        signal.number == SIGTTOU)
        supervisor->passed_stop = signal.number != SIGCONT;
    kill(supervisor->program, signal.number);
}

/* Only SIGKILL ends the relay before the program, and that was meant for the program. */
static void hear_relay(struct supervisor *supervisor)
{
    struct relayed_signal signal;
    if (recv(supervisor->channel, &signal, sizeof signal, 0) == sizeof signal) {
        pass_signal(supervisor, signal);
        return;
    }
    if (supervisor->program != 0)
        kill(supervisor->program, SIGKILL);
    supervisor->relay = 0;
    setsid();
    outlet_release();
}

static void tell_relay(const struct supervisor *supervisor, struct program_news news)
{
    send(supervisor->channel, &news, sizeof news, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (getppid() == supervisor->relay && (!WIFSTOPPED(news.status) || WSTOPSIG(news.status) == SIGSTOP))
        kill(supervisor->relay, WIFSTOPPED(news.status) ? SIGSTOP : SIGCONT);
}

/* The reports' lock also guards the context, which the learner shares. */
static bool bring_up_to_date(struct supervisor *supervisor, bool last)
{
    struct collector *collector = supervisor->collector;
    struct reports *reports = &collector->supervision->reports;
    pthread_mutex_lock(&collector->lock);
    collector_drain(collector);
    if (reports->trace != NULL) {
        collector_settle_trace(collector);
        trace_summarise(reports->trace);
        trace_flush(reports->trace);
    }
    pthread_mutex_lock(&reports->lock);
    const bool written = reports->learner == NULL ||
                         learn_write(supervisor->context, reports->learner, supervisor->failed, last);
    if (!written)
        report_error(supervisor->context);
    pthread_mutex_unlock(&reports->lock);
    pthread_mutex_unlock(&collector->lock);

    return written;
}

static void reap(struct supervisor *supervisor)
{
    struct signalfd_siginfo info;
    while (read(supervisor->children, &info, sizeof info) > 0)
        continue;
    const bool was_running = supervisor->program != 0;
    struct program_news end = {0};
    pid_t child = 0;
    for (int status; (child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0;) {
        const bool ended = WIFEXITED(status) || WIFSIGNALED(status);
        supervisor->failed = supervisor->failed || (ended && status != 0);
        if (ended)
            collector_reaped(supervisor->collector, child, status);
        if (child == supervisor->program && !ended) {
            tell_relay(supervisor, (struct program_news){status, false});
        } else if (child == supervisor->program) {
            supervisor->program = 0;
            end.status = status;
        }
    }
    const bool program_ended = was_running && supervisor->program == 0;
    end.supervisor_ends = child < 0;
    if ((program_ended || end.supervisor_ends) && !bring_up_to_date(supervisor, end.supervisor_ends))
        end.status = W_EXITCODE(EXIT_UNUSABLE, 0);
    if (program_ended) {
        reports_summarise(&supervisor->collector->supervision->reports);
        outlet_flush();
    }
    if (end.supervisor_ends)
        collector_finish(supervisor->collector);
    if (program_ended)
        tell_relay(supervisor, end);
    if (end.supervisor_ends)
        _exit(EXIT_SUCCESS);
}

static _Noreturn void supervise(struct supervisor *supervisor)
{
    /* What was sent to the group before the program was in it must still be passed on. */
    sigset_t all;
    sigfillset(&all);
    while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
        continue;
    for (;;) {
        reap(supervisor);
        struct pollfd events[] = {
            {.fd = supervisor->collector->socket, .events = POLLIN},
            {.fd = supervisor->relay != 0 ? supervisor->channel : -1, .events = POLLIN},
            {.fd = supervisor->children, .events = POLLIN},
        };
        poll(events, 3, -1);
        if (events[0].revents != 0)
            collector_answer(supervisor->collector);
        if (events[1].revents != 0)
            hear_relay(supervisor);
    }
}

static bool prepare(struct supervisor *supervisor)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    supervisor->children = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    return supervisor->children >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L) == 0;
}

/* Returns only in the program's process. The program can undo the death signal; its monitor then ends it at
 * the next denial or execve. */
static void become_supervisor(struct supervisor *supervisor)
{
    const pid_t self = getpid();
    if (prepare(supervisor) && (supervisor->program = fork()) >= 0) {
        if (supervisor->program == 0 &&
            (prctl(PR_SET_PDEATHSIG, SIGKILL, 0L, 0L, 0L) != 0 || getppid() != self))
            _exit(EXIT_UNUSABLE);
        if (supervisor->program == 0)
            return;
        prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
        collector_close_inherited(supervisor->collector);
        if (collector_start(supervisor->context, supervisor->collector))
            supervise(supervisor);
    }
    collector_failed(supervisor->context);
    report_error(supervisor->context);
    _exit(EXIT_UNUSABLE);
}

bool parent_start(struct context *context, struct collector *collector)
{
    sigset_t all;
    sigset_t mask;
    struct sigaction on_child;
    int ends[2];
    sigfillset(&all);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        sigprocmask(SIG_SETMASK, &all, &mask) != 0 ||
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child) != 0)
        return false;
    struct supervisor supervisor = {context, collector, .channel = ends[1], .relay = getpid()};
    const pid_t child = fork();
    if (child < 0)
        return false;
    close(ends[child > 0 ? 1 : 0]);
    if (child > 0) {
        close(collector->socket); /* a monitor must find it closed once the supervisor has ended */
        collector_close_inherited(collector);
        relay(ends[0], child);
    }
    become_supervisor(&supervisor);
    return sigaction(SIGCHLD, &on_child, NULL) == 0 && sigprocmask(SIG_SETMASK, &mask, NULL) == 0;
}
