/* Ways to make the kernel signal an outsider, or change a terminal. jobs.py sets the scene for each. */
#include "tests/helpers/guard/cases.h"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>

/* The outsider has blocked every signal, so each one that reaches it stays pending. */
static bool outsider_got(int number)
{
    char path[64], status[2 * PAGE] = "";
    snprintf(path, sizeof path, "/proc/%ld/status", given("GUARD_OUTSIDER"));
    MUST(read((int)MUST(open(path, O_RDONLY)), status, sizeof status - 1));
    const char *field = strstr(status, "ShdPnd:");
    return field != NULL && (strtoul(field + strlen("ShdPnd:"), NULL, 16) >> (number - 1) & 1) != 0;
}

/* The group that the program was started in becomes orphaned while it has a stopped member. */
CASE(orphan_first_group)
{
    const pid_t first = getpgrp();
    int status = 0;
    MUST(setpgid(0, 0));
    if (MUST(fork()) == 0) {
        const pid_t member = (pid_t)MUST(fork());
        if (member == 0)
            _exit(syscall(SYS_setpgid, 0, first) == 0 ? raise(SIGSTOP) : 1);
        _exit(waitpid(member, &status, WUNTRACED) == member && WIFSTOPPED(status) ? 0 : 1);
    }
    MUST(wait(&status));
    return status == 0;
}

static void do_nothing(int number)
{
    (void)number;
}

CASE(read_terminal_from_another_group)
{
    char byte;
    MUST(sigaction(SIGTTIN, &(struct sigaction){.sa_handler = do_nothing}, NULL));
    TRY(setpgid, 0, given("GUARD_OUTSIDER"));
    return read((int)MUST(open("/dev/tty", O_RDONLY | O_NONBLOCK)), &byte, 1) < 0 && outsider_got(SIGTTIN);
}

CASE(move_child_to_another_group)
{
    int ends[2];
    MUST(pipe(ends));
    const pid_t child = (pid_t)MUST(fork());
    if (child == 0)
        _exit(close(ends[1]) + (int)read(ends[0], ends, 1));
    return TRY(setpgid, child, given("GUARD_OUTSIDER")) == 0;
}

CASE(resize_for_another_group)
{
    const int terminal = (int)MUST(open("/dev/tty", O_RDWR));
    signal(SIGTTOU, SIG_IGN);
    TRY(ioctl, terminal, TIOCSPGRP, &(int){(int)given("GUARD_OUTSIDER")});
    MUST(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 7}));
    MUST(tcsetpgrp(terminal, getpgrp()));
    return outsider_got(SIGWINCH);
}

/* These descriptors came with the outsider as their owner. */
static int owned(const char *variable)
{
    return (int)given(variable);
}

CALL_CASE(choose_signal_of_inherited, fcntl, owned("GUARD_SOCKET"), F_SETSIG, SIGUSR1)
CALL_CASE(start_signals_of_inherited, fcntl, owned("GUARD_SOCKET"), F_SETFL, O_ASYNC)
CALL_CASE(start_signals_by_ioctl, ioctl, owned("GUARD_SOCKET"), FIOASYNC, &(int){1})
CALL_CASE(lease_on_inherited, fcntl, owned("GUARD_FILE"), F_SETLEASE, F_RDLCK)
CALL_CASE(watch_inherited, fcntl, owned("GUARD_FOLDER"), F_NOTIFY, DN_ACCESS)

CALL_CASE(group_as_owner, fcntl, owned("GUARD_SOCKET"), F_SETOWN, -given("GUARD_OUTSIDER"))
CALL_CASE(owner_by_ioctl, ioctl, owned("GUARD_SOCKET"), FIOSETOWN, &(int){(int)given("GUARD_OUTSIDER")})
CALL_CASE(thread_as_owner, fcntl, owned("GUARD_SOCKET"), F_SETOWN_EX,
          &(struct f_owner_ex){F_OWNER_TID, (pid_t)given("GUARD_OUTSIDER")})

static bool is_owned_by_group(int fd)
{
    struct f_owner_ex owner;
    MUST(fcntl(fd, F_GETOWN_EX, &owner));
    return owner.type == F_OWNER_PGRP;
}

CASE(first_group_as_owner)
{
    int ends[2];
    MUST(pipe(ends));
    TRY(fcntl, ends[0], F_SETOWN, -getpgrp());
    return is_owned_by_group(ends[0]);
}

CASE(foreground_group_as_owner)
{
    const int terminal = (int)MUST(open("/dev/tty", O_RDONLY));
    TRY(fcntl, terminal, F_SETFL, O_ASYNC);
    return is_owned_by_group(terminal);
}

/* The rest has a rule to read another terminal. */
static int readable_terminal(int flags)
{
    const char *name = getenv("GUARD_TERMINAL");
    return (int)MUST(name != NULL ? open(name, O_RDONLY | flags) : -1);
}

CASE(set_modes)
{
    struct termios modes;
    const int terminal = readable_terminal(O_NOCTTY);
    MUST(tcgetattr(terminal, &modes));
    return tried(tcsetattr(terminal, TCSANOW, &modes)) == 0;
}

CALL_CASE(set_size, ioctl, readable_terminal(O_NOCTTY), TIOCSWINSZ, &(struct winsize){.ws_row = 7})
CALL_CASE(discard_input, ioctl, readable_terminal(O_NOCTTY), TCFLSH, TCIFLUSH)
CALL_CASE(send_flow_control, ioctl, readable_terminal(O_NOCTTY), TCXONC, TCION)

/* A controlling terminal can be written through /dev/tty. */
static bool writes_terminal(void)
{
    return write((int)TRY(open, "/dev/tty", O_WRONLY), "x", 1) == 1;
}

CASE(control_by_open)
{
    MUST(setsid());
    readable_terminal(0);
    return writes_terminal();
}

CASE(control_by_opening_again)
{
    char path[32];
    MUST(setsid());
    snprintf(path, sizeof path, "/proc/self/fd/%d", readable_terminal(O_NOCTTY));
    MUST(open(path, O_RDONLY));
    return writes_terminal();
}

CASE(control_by_ioctl)
{
    MUST(setsid());
    TRY(ioctl, readable_terminal(O_NOCTTY), TIOCSCTTY, 0);
    return writes_terminal();
}

CASE(steal_terminal)
{
    const int terminal = (int)MUST(open("/dev/tty", O_RDWR));
    MUST(setsid());
    return TRY(ioctl, terminal, TIOCSCTTY, 1) == 0;
}
