#include "cli/supervisor/parent.h"

#include "cli/supervisor/descendants.h"
#include "cli/supervisor/outlet.h"
#include "cli/supervisor/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_TIMED_OUT 124
#define GRACE_SECONDS 2 /* between SIGTERM and SIGKILL */
#define KILL_AGAIN_MS 10
#define SECOND_NS 1000000000

struct supervisor {
    struct context *context;
    struct collector *collector;
    int channel;      /* to the relay */
    int relay;        /* a pidfd, or -1 once the relay has ended */
    int children;     /* a signalfd for SIGCHLD */
    int timer;        /* for --timeout, or -1 */
    pid_t program;    /* 0 once it has ended */
    int status;       /* what the caller is to get, as from waitpid */
    bool answered;    /* the caller has got it */
    bool passed_stop; /* a stop signal has been passed on, and no SIGCONT since */

    /* The watchdog thread sets these too. */
    _Atomic bool failed; /* the program or an orphan has ended by itself with a status other than 0 */
    _Atomic bool timed_out;
    _Atomic bool killing; /* every process of the sandbox is being killed */

    struct pollfd
        watched[3]; /* the watchdog's: the timer, and under --kill-on-exit the program and the relay */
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
    supervisor->relay = -1;
    setsid();
    outlet_release();
}

static void tell_relay(const struct supervisor *supervisor, struct program_news news)
{
    send(supervisor->channel, &news, sizeof news, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (!WIFSTOPPED(news.status) || WSTOPSIG(news.status) == SIGSTOP)
        pidfd_send_signal(supervisor->relay, WIFSTOPPED(news.status) ? SIGSTOP : SIGCONT, NULL, 0);
}

static bool bring_up_to_date(struct supervisor *supervisor, bool last)
{
    struct collector *collector = supervisor->collector;
    struct reports *reports = &collector->supervision->reports;
    pthread_mutex_lock(&collector->lock);
    if (collector->ring != NULL)
        collector_drain(collector);
    if (reports->trace != NULL) {
        collector_settle_trace(collector);
        trace_summarise(reports->trace);
        trace_flush(reports->trace);
    }
    pthread_mutex_lock(&reports->lock);
    struct context context = {0};
    const bool written =
        reports->learner == NULL || learn_write(&context, reports->learner, supervisor->failed, last);
    if (!written)
        report_error(&context);
    context_free(&context);
    pthread_mutex_unlock(&reports->lock);
    pthread_mutex_unlock(&collector->lock);

    return written;
}

/* Returns false if no process is left. */
static bool reap(struct supervisor *supervisor)
{
    struct signalfd_siginfo info;
    while (read(supervisor->children, &info, sizeof info) > 0)
        continue;
    pid_t child = 0;
    for (int status; (child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0;) {
        const bool ended = WIFEXITED(status) || WIFSIGNALED(status);
        if (ended && status != 0 && (child == supervisor->program || !supervisor->killing))
            supervisor->failed = true;
        if (ended)
            collector_reaped(supervisor->collector, child, status);
        if (child == supervisor->program && !ended) {
            tell_relay(supervisor, (struct program_news){status, false});
        } else if (child == supervisor->program) {
            supervisor->program = 0;
            supervisor->status = supervisor->timed_out ? W_EXITCODE(EXIT_TIMED_OUT, 0) : status;
            if (supervisor->collector->supervision->kill_on_exit)
                supervisor->killing = true;
        }
    }
    return child == 0;
}

/* The caller goes on when the program has ended, or once they are gone if the other processes are being
 * ended. */
static void conclude(struct supervisor *supervisor, bool last)
{
    const bool answers = !supervisor->answered && supervisor->program == 0 &&
                         (last || !(supervisor->killing || supervisor->timed_out));
    if ((answers || last) && !bring_up_to_date(supervisor, last))
        supervisor->status = W_EXITCODE(EXIT_UNUSABLE, 0);
    if (answers) {
        reports_summarise(&supervisor->collector->supervision->reports);
        outlet_flush();
    }
    if (last) {
        supervisor->collector->supervision->status = supervisor->status;
        collector_finish(supervisor->collector);
        supervisor->status = supervisor->collector->supervision->status;
    }
    if (answers)
        tell_relay(supervisor, (struct program_news){supervisor->status, last});
    supervisor->answered = supervisor->answered || answers;
    if (last)
        _exit(EXIT_SUCCESS);
}

/* The program can hold up the main thread, by stalling the terminal to which that writes. So this thread
 * keeps the time, and writes nothing. The timer first expires at the timeout, and again after the grace. */
static _Noreturn void *run_watchdog(void *argument)
{
    struct supervisor *supervisor = argument;
    struct pollfd *watched = supervisor->watched;
    for (uint64_t count = 0; watched[1].revents == 0 && watched[2].revents == 0;) {
        poll(watched, sizeof supervisor->watched / sizeof *watched, -1);
        if (read(supervisor->timer, &count, sizeof count) != sizeof count)
            continue;
        if (supervisor->timed_out)
            break;
        supervisor->failed = true;
        supervisor->timed_out = true;
        descendants_signal(SIGTERM);
        descendants_signal(SIGCONT);
    }
    for (supervisor->killing = true;; poll(NULL, 0, KILL_AGAIN_MS))
        descendants_signal(SIGKILL);
}

static bool start_watchdog(struct supervisor *supervisor)
{
    const bool kill_on_exit = supervisor->collector->supervision->kill_on_exit;
    struct pollfd *watched = supervisor->watched;
    watched[0] = (struct pollfd){supervisor->timer, POLLIN, 0};
    watched[1] = (struct pollfd){kill_on_exit ? pidfd_open(supervisor->program, 0) : -1, POLLIN, 0};
    watched[2] = (struct pollfd){kill_on_exit ? supervisor->relay : -1, POLLIN, 0};
    pthread_t thread;
    if (kill_on_exit && watched[1].fd < 0)
        return false;
    errno = pthread_create(&thread, NULL, run_watchdog, supervisor);
    return errno == 0;
}

static _Noreturn void supervise(struct supervisor *supervisor)
{
    /* What was sent to the group before the program was in it must still be passed on. */
    sigset_t all;
    sigfillset(&all);
    while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
        continue;
    for (;;) {
        conclude(supervisor, !reap(supervisor));
        if (supervisor->killing)
            descendants_signal(SIGKILL);
        struct pollfd events[] = {
            {.fd = supervisor->collector->socket, .events = POLLIN},
            {.fd = supervisor->relay >= 0 ? supervisor->channel : -1, .events = POLLIN},
            {.fd = supervisor->children, .events = POLLIN},
        };
        poll(events, sizeof events / sizeof *events, supervisor->killing ? KILL_AGAIN_MS : -1);
        if (events[0].revents != 0)
            collector_answer(supervisor->collector);
        if (events[1].revents != 0)
            hear_relay(supervisor);
    }
}

static bool start_timer(struct supervisor *supervisor)
{
    const uint64_t timeout = supervisor->collector->supervision->timeout;
    const struct itimerspec times = {{.tv_sec = GRACE_SECONDS},
                                     {(time_t)(timeout / SECOND_NS), (long)(timeout % SECOND_NS)}};
    return timeout == 0 ||
           ((supervisor->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) >= 0 &&
            timerfd_settime(supervisor->timer, 0, &times, NULL) == 0);
}

/* Returns only in the guardian's child. */
static bool leave_guardian(void)
{
    const pid_t child = prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L) == 0 ? fork() : -1;
    if (child <= 0)
        return child == 0;
    setsid();
    prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
    closefrom(0);
    waitpid(child, NULL, 0);
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
        if (reaped > 0)
            continue;
        descendants_signal(SIGKILL);
        poll(NULL, 0, 1);
    }
    _exit(EXIT_SUCCESS);
}

static bool ends_others(const struct supervision *supervision)
{
    return supervision->timeout != 0 || supervision->kill_on_exit;
}

/* systemd's libraries ignore activated sockets and the watchdog unless these variables hold their own pid. */
static void pass_pid_on(struct context *context, char **environment, pid_t relay)
{
    static const char *const names[] = {"LISTEN_PID", "WATCHDOG_PID", "SYSTEMD_EXEC_PID"};
    for (; *environment != NULL; environment++)
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            if (strcmp(*environment, format(context, "%s=%d", names[i], relay)) == 0)
                *environment = format(context, "%s=%d", names[i], getpid());
}

static bool prepare(struct supervisor *supervisor)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    supervisor->children = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    const pid_t self = getpid();
    return supervisor->children >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L) == 0 &&
           send(supervisor->channel, &self, sizeof self, MSG_NOSIGNAL) == sizeof self &&
           start_timer(supervisor);
}

/* Returns only in the program's process. The program can undo the death signal; its monitor then ends it at
 * the next denial or execve. */
static void become_supervisor(struct supervisor *supervisor)
{
    const bool guarded = !ends_others(supervisor->collector->supervision) || leave_guardian();
    const pid_t self = getpid();
    if (guarded && prepare(supervisor) && (supervisor->program = fork()) >= 0) {
        if (supervisor->program == 0 &&
            (prctl(PR_SET_PDEATHSIG, SIGKILL, 0L, 0L, 0L) != 0 || getppid() != self))
            _exit(EXIT_UNUSABLE);
        if (supervisor->program == 0)
            return;
        prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
        collector_close_inherited(supervisor->collector);
        if (collector_start(supervisor->context, supervisor->collector) &&
            (!ends_others(supervisor->collector->supervision) || start_watchdog(supervisor)))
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
    if (ends_others(collector->supervision) && !descendants_are_listed())
        return FAIL(context, NULL, "--timeout and --kill-on-exit need a kernel with CONFIG_PROC_CHILDREN");
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        sigprocmask(SIG_SETMASK, &all, &mask) != 0 ||
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child) != 0)
        return false;
    const pid_t first = getpid();
    struct supervisor supervisor = {context, collector, ends[1], pidfd_open(first, 0), .timer = -1};
    const pid_t child = supervisor.relay >= 0 ? fork() : -1;
    if (child < 0)
        return false;
    close(ends[child > 0 ? 1 : 0]);
    if (child > 0) {
        close(collector->socket); /* a monitor must find it closed once the supervisor has ended */
        collector_close_inherited(collector);
        relay(ends[0], child);
    }
    become_supervisor(&supervisor);
    pass_pid_on(context, collector->supervision->environment, first);
    return sigaction(SIGCHLD, &on_child, NULL) == 0 && sigprocmask(SIG_SETMASK, &mask, NULL) == 0;
}
