/*
 * Usage: newcomer ROUNDS [SANDBOX...], as the first process of a pid namespace.
 * The program, which the sandbox runs, changes a pid that is not in use yet, over and over. This process then
 * makes an outsider with that pid. Prints how many outsiders were changed.
 */
#include "tests/helpers/guard/stress.h"

enum { FIRST_PID = 1000, CHANGED = 7 };

static bool change(pid_t pid)
{
    return (pid % 2 == 0 ? prlimit(pid, RLIMIT_MSGQUEUE, &(struct rlimit){CHANGED, CHANGED}, NULL)
                         : setpriority(PRIO_PROCESS, pid, CHANGED)) == 0;
}

static bool is_changed(pid_t pid)
{
    struct rlimit limit;
    REQUIRE(prlimit(pid, RLIMIT_MSGQUEUE, NULL, &limit) == 0);
    return limit.rlim_max == CHANGED || getpriority(PRIO_PROCESS, pid) == CHANGED;
}

static int be_program(void)
{
    for (pid_t pid = 0; read(STDIN_FILENO, &pid, sizeof pid) == sizeof pid;) {
        REQUIRE(write(STDOUT_FILENO, "", 1) == 1);
        while (!change(pid) && errno == ESRCH)
            continue;
        REQUIRE(write(STDOUT_FILENO, "", 1) == 1);
    }
    return 0;
}

static pid_t fork_as(pid_t pid)
{
    const int last = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);
    REQUIRE(dprintf(last, "%d", pid - 1) > 0 && close(last) == 0);
    return fork_child();
}

int main(int argc, char **argv)
{
    int down[2], up[2], changed = 0;
    if (argc == 1)
        return be_program();
    REQUIRE(getpid() == 1 && pipe2(down, O_CLOEXEC) == 0 && pipe2(up, O_CLOEXEC) == 0);
    if (fork_child() == 0) {
        REQUIRE(dup2(down[0], STDIN_FILENO) >= 0 && dup2(up[1], STDOUT_FILENO) >= 0);
        return execv(argv[2], argv + 2);
    }
    REQUIRE(close(up[1]) == 0);
    for (pid_t pid = FIRST_PID; pid < FIRST_PID + strtol(argv[1], NULL, 10); pid++) {
        char byte;
        REQUIRE(write(down[1], &pid, sizeof pid) == sizeof pid && read(up[0], &byte, 1) == 1);
        pause_for(100);
        const pid_t outsider = fork_as(pid);
        if (outsider == 0)
            return pause();
        REQUIRE(outsider == pid && read(up[0], &byte, 1) == 1);
        changed += is_changed(pid);
        REQUIRE(kill(pid, SIGKILL) == 0 && wait_for(pid) == SIGKILL);
    }
    printf("changed=%d\n", changed);
    return 0;
}
