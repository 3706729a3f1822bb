/*
 * Usage: job_leader COMMAND...
 * Runs the command as a script does, in the group of a session leader that has a terminal. An outsider with a
 * group of its own in that session owns three inherited descriptors. GUARD_* variables name them all.
 */
#include "tests/helpers/guard/stress.h"

#include <sys/socket.h>

static void export_number(const char *name, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    REQUIRE(setenv(name, text, 1) == 0);
}

static void export_owned(const char *name, int fd, pid_t owner)
{
    REQUIRE(fcntl(fd, F_SETOWN, owner) == 0);
    export_number(name, fd);
}

int main(int argc, char **argv)
{
    sigset_t all, before;
    const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    REQUIRE(argc > 1 && getsid(0) == getpid() && unlockpt(master) == 0);
    REQUIRE(open(ptsname(master), O_RDWR | O_CLOEXEC) >= 0);
    REQUIRE(sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, &all, &before) == 0);
    const pid_t outsider = fork_child();
    if (outsider == 0)
        return pause();
    REQUIRE(setpgid(outsider, outsider) == 0);
    export_number("GUARD_OUTSIDER", outsider);
    export_owned("GUARD_SOCKET", socket(AF_UNIX, SOCK_DGRAM, 0), outsider);
    export_owned("GUARD_FILE", open("ro/file", O_RDONLY), outsider);
    export_owned("GUARD_FOLDER", open("ro", O_RDONLY), outsider);

    const pid_t command = fork_child();
    if (command == 0) {
        /* The case that orphans this group must not end the program that runs the cases. */
        REQUIRE(signal(SIGHUP, SIG_IGN) != SIG_ERR && sigprocmask(SIG_SETMASK, &before, NULL) == 0);
        return execv(argv[1], argv + 1);
    }
    const int status = wait_for(command);
    REQUIRE(kill(outsider, SIGKILL) == 0 && wait_for(outsider) == SIGKILL);
    return status != 0;
}
