/* A fork would copy the command's page tables, and make every start slower. So the command starts a standby
 * process that shares its memory, and that sleeps until the command's execve has left that memory to it. The
 * standby process has no valid thread descriptor of glibc's, so it only makes system calls. Once there is
 * work, it forks the supervisor proper. */
#include "cli/supervisor/beside.h"

#include "cli/launch/image_file.h"
#include "cli/supervisor/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_SIZE ((size_t)1 << 20)
#define STARTER_STACK_SIZE ((size_t)16 << 10)
#define LONGEST_WAIT_MS 1000 /* between looks at whether the sandbox still has a process */

struct beside {
    struct collector *collector;
    int first;       /* a pidfd for the first process, or -1 once that has ended */
    int launched[2]; /* a pipe that the command's execve closes */
    int image;       /* the monitor's image, opened for reading */
    /* Orphans become the program's children, because it is pid 1 or a subreaper. The standby process then
     * stays as a child without an exit signal, which wait passes over, and as the parent of the supervisor.
     */
    bool adopts_orphans;
    uint8_t *stack;
};

/* Each process of the sandbox runs the image, also in the middle of an execve, and the kernel grants no write
 * lease on a file that is being run. Where leases are switched off, the supervisor stays. */
static bool sandbox_has_ended(const struct beside *beside)
{
    return fcntl(beside->image, F_SETLEASE, F_WRLCK) == 0;
}

static bool only_writes_messages(const struct beside *beside)
{
    const struct supervision *supervision = beside->collector->supervision;
    return !supervision->rendezvous.has_ring && supervision->services.count == 0;
}

/* Call this only after the first process has ended. */
static bool has_work_left(const struct beside *beside)
{
    return (!only_writes_messages(beside) || outlet_may_be_kept()) && !sandbox_has_ended(beside);
}

/* Most runs have no denial, and so never need the supervisor proper. */
static bool work_arrives(const struct beside *beside)
{
    struct pollfd events[] = {{beside->collector->socket, POLLIN, 0}, {beside->first, POLLIN, 0}};
    return !only_writes_messages(beside) || poll(events, 2, -1) < 0 || events[0].revents != 0 ||
           has_work_left(beside);
}

static _Noreturn void supervise(struct beside *beside)
{
    struct collector *collector = beside->collector;
    struct context context = {0};
    if (!collector_start(&context, collector)) {
        report_error(&context);
        _exit(EXIT_UNUSABLE);
    }
    for (int wait_ms = 1; beside->first >= 0 || has_work_left(beside);) {
        struct pollfd events[] = {{collector->socket, POLLIN, 0}, {beside->first, POLLIN, 0}};
        if (poll(events, 2, beside->first >= 0 ? -1 : wait_ms) == 0 && wait_ms < LONGEST_WAIT_MS)
            wait_ms *= 2;
        if (events[0].revents != 0)
            collector_answer(collector);
        if (events[1].revents != 0) {
            outlet_release();
            beside->first = -1;
        }
    }
    /* Later datagrams fail at once, and their monitors write the messages. */
    shutdown(collector->socket, SHUT_RD);
    while (collector_answer(collector))
        continue;
    collector_finish(collector);
    _exit(0);
}

static bool reopen_image(struct beside *beside)
{
    char path[32];
    const int writable = beside->collector->supervision->image;
    snprintf(path, sizeof path, "/proc/self/fd/%d", writable);
    beside->image = open(path, O_RDONLY | O_CLOEXEC);
    return beside->image >= 0 && close(writable) == 0;
}

/* Until the pipe closes, errno is the command's too, so nothing here may fail. */
static int stand_by(void *argument)
{
    struct beside *beside = argument;
    char nothing = 0;
    setsid();
    close(beside->launched[1]);
    if (read(beside->launched[0], &nothing, 1) != 0)
        return EXIT_UNUSABLE;
    collector_close_inherited(beside->collector);
    if (!reopen_image(beside) || prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) != 0 || chdir("/") != 0)
        return EXIT_UNUSABLE;
    if (!work_arrives(beside)) {
        close(STDERR_FILENO); /* before the memory is freed, which takes a while */
        return 0;
    }
    const pid_t supervisor = fork();
    if (supervisor == 0)
        supervise(beside);
    if (supervisor > 0 && beside->adopts_orphans) {
        closefrom(0);
        waitpid(supervisor, NULL, 0);
    }
    return 0;
}

static int start_standby(void *argument)
{
    struct beside *beside = argument;
    return clone(stand_by, beside->stack + STACK_SIZE, CLONE_VM, beside);
}

/* A starter process, which exits at once, makes the standby process an orphan. It has no exit signal, so no
 * SIGCHLD is left pending for the program. If it fails, the monitor finds the rendezvous closed. */
static pid_t start_orphan(struct beside *beside)
{
    return beside->collector->supervision->starter =
               clone(start_standby, beside->stack + STARTER_STACK_SIZE, CLONE_VM, beside);
}

bool beside_start(struct context *context, struct collector *collector)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper, 0L, 0L, 0L);
    struct beside *beside = allocate(context, sizeof *beside);
    *beside = (struct beside){collector, .adopts_orphans = is_subreaper != 0 || getpid() == 1};
    beside->stack =
        mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    if (beside->stack == MAP_FAILED || (beside->first = pidfd_open(getpid(), 0)) < 0 ||
        (collector->supervision->image = image_file_create()) < 0 ||
        pipe2(beside->launched, O_CLOEXEC) != 0 || sigprocmask(SIG_SETMASK, &all, &mask) != 0)
        return false;
    const pid_t child = beside->adopts_orphans ? start_standby(beside) : start_orphan(beside);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return child >= 0;
}
