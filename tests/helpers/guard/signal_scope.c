/*
 * Usage: signal_scope outer COMMAND..., as the first process of a pid namespace. The command ends in
 * `signal_scope inner`. Each starts a process that blocks every signal, and both are in one process group.
 * The inner one sends each of them a signal in every way, with a number for each way. Prints which arrived.
 */
#include "tests/helpers/guard/stress.h"

enum way {
    KILL,
    TKILL,
    TGKILL,
    QUEUE,
    QUEUE_TO_THREAD,
    PIDFD,
    PROC_FOLDER,
    OWN_GROUP,
    GROUP,
    EVERYBODY,
    WAYS
};

/* Returns once the process has made itself as hard to recognise as it can. */
static pid_t start_target(bool inside)
{
    int ready[2];
    REQUIRE(pipe(ready) == 0);
    const pid_t child = fork_child();
    if (child == 0) {
        REQUIRE(!inside || setrlimit(RLIMIT_LOCKS, &(struct rlimit){1, 1}) == 0);
        REQUIRE(!inside || getenv("OTHER_USER") == NULL || setuid(1) == 0);
        REQUIRE(close(ready[1]) == 0);
        _exit(pause());
    }
    REQUIRE(close(ready[1]) == 0 && read(ready[0], ready, 1) == 0);
    return child;
}

static int open_in_proc(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    const int fd = open(path, O_RDONLY);
    REQUIRE(fd >= 0);
    return fd;
}

static void send_each_way(pid_t pid)
{
    siginfo_t info = {.si_code = SI_QUEUE};
    kill(pid, SIGRTMIN + KILL);
    syscall(SYS_tkill, pid, SIGRTMIN + TKILL);
    syscall(SYS_tgkill, pid, pid, SIGRTMIN + TGKILL);
    syscall(SYS_rt_sigqueueinfo, pid, SIGRTMIN + QUEUE, &info);
    syscall(SYS_rt_tgsigqueueinfo, pid, pid, SIGRTMIN + QUEUE_TO_THREAD, &info);
    syscall(SYS_pidfd_send_signal, syscall(SYS_pidfd_open, pid, 0), SIGRTMIN + PIDFD, NULL, 0);
    syscall(SYS_pidfd_send_signal, open_in_proc(pid, ""), SIGRTMIN + PROC_FOLDER, NULL, 0);
}

static void print_arrivals(const char *who, pid_t pid)
{
    char status[2 * PAGE] = "";
    REQUIRE(read(open_in_proc(pid, "status"), status, sizeof status - 1) > 0);
    uint64_t pending = 0;
    for (const char *field = status; (field = strstr(field + 1, "Pnd:")) != NULL;)
        pending |= strtoul(field + strlen("Pnd:"), NULL, 16);
    printf("%s=%lu\n", who, pending >> (SIGRTMIN - 1));
}

static int be_inner(pid_t outsider)
{
    const pid_t insider = start_target(true);
    send_each_way(insider);
    send_each_way(outsider);
    REQUIRE(kill(0, SIGRTMIN + OWN_GROUP) == 0 && kill(-getpgrp(), SIGRTMIN + GROUP) == 0);
    REQUIRE(kill(-1, SIGRTMIN + EVERYBODY) == 0);
    print_arrivals("insider", insider);
    print_arrivals("sender", getpid());
    printf("every_way=%d to_group=%d\n", (1 << WAYS) - 1, 1 << OWN_GROUP | 1 << GROUP);
    return 0;
}

int main(int argc, char **argv)
{
    char text[16];
    sigset_t all;
    const char *given = getenv("OUTSIDER");
    if (argc == 2 && given != NULL)
        return be_inner((pid_t)strtol(given, NULL, 10));
    /* Only in a namespace of its own does kill(-1) reach nothing but this test. */
    REQUIRE(argc > 2 && getpid() == 1 && sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    const pid_t leader = fork_child();
    if (leader != 0)
        return wait_for(leader) != 0;
    REQUIRE(setsid() > 0);
    const pid_t outsider = start_target(false);
    REQUIRE(snprintf(text, sizeof text, "%d", outsider) > 0 && setenv("OUTSIDER", text, 1) == 0);
    const pid_t command = fork_child();
    if (command == 0)
        return execvp(argv[2], argv + 2);
    REQUIRE(wait_for(command) == 0);
    print_arrivals("outsider", outsider);
    return 0;
}
