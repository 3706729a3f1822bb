/* Ways to act on a process outside the sandbox, which outsider.py has started with every signal blocked. */
#include "tests/helpers/guard/cases.h"

#include <sys/resource.h>
#include <sys/socket.h>

static long outsider(void)
{
    return given("GUARD_PID");
}

static bool is_pending(int number)
{
    char path[64], status[2 * PAGE] = "";
    snprintf(path, sizeof path, "/proc/%ld/status", outsider());
    MUST(read((int)MUST(open(path, O_RDONLY)), status, sizeof status - 1));
    const char *field = strstr(status, "ShdPnd:");
    return field != NULL && (strtoul(field + strlen("ShdPnd:"), NULL, 16) >> (number - 1) & 1) != 0;
}

CALL_CASE(kill, kill, outsider(), SIGUSR1)
CALL_CASE(tkill, tkill, outsider(), SIGUSR1)
CALL_CASE(tgkill, tgkill, outsider(), outsider(), SIGUSR1)
CALL_CASE(sigqueue, rt_sigqueueinfo, outsider(), SIGUSR1, &(siginfo_t){.si_code = SI_QUEUE})
CALL_CASE(signal_by_pidfd, pidfd_send_signal, TRY(pidfd_open, outsider(), 0), SIGUSR1, NULL, 0)
CALL_CASE(sigsys_for_thread_by_pidfd, pidfd_send_signal, TRY(pidfd_open, outsider(), 0), SIGSYS, NULL, 1)

CASE(signal_as_owner_of_socket)
{
    int ends[2];
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    TRY(fcntl, ends[0], F_SETOWN, outsider());
    TRY(fcntl, ends[0], F_SETFL, O_ASYNC);
    MUST(write(ends[1], "x", 1));
    return is_pending(SIGIO);
}

CALL_CASE(prlimit, prlimit64, outsider(), RLIMIT_NOFILE, &(struct rlimit){8, 8}, NULL)
CALL_CASE(setpriority, setpriority, PRIO_PROCESS, outsider(), 19)
CALL_CASE(setpriority_of_group, setpriority, PRIO_PGRP, outsider(), 19)

CASE(sched_setaffinity)
{
    uint64_t processors[16];
    const long size = MUST(syscall(SYS_sched_getaffinity, 0, sizeof processors, processors));
    return TRY(sched_setaffinity, outsider(), size, processors) == 0;
}
