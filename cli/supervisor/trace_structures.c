#include "cli/supervisor/trace_structures.h"

#include "abi/trace_ring.h"
#include "cli/supervisor/trace_names.h"
#include "cli/supervisor/trace_text.h"
#include "runtime/page.h"

#include <arpa/inet.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

static void put_mask(FILE *out, uint64_t mask)
{
    const bool inverted = __builtin_popcountll(mask) > 40;
    fputs(inverted ? "~[" : "[", out);
    for (uint64_t rest = inverted ? ~mask : mask; rest != 0;) {
        trace_put_signal(out, "", __builtin_ctzll(rest) + 1);
        rest &= rest - 1;
        fputs(rest != 0 ? " " : "", out);
    }
    putc(']', out);
}

static void put_address(FILE *out, const void *bytes, size_t size)
{
    union {
        struct sockaddr_un local;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = {0};
    char text[INET6_ADDRSTRLEN] = "";
    size = lesser(size, sizeof address.local);
    memcpy(&address, bytes, size);
    const sa_family_t family = address.local.sun_family;
    fputs("{sa_family=", out);
    trace_put_named(out, ARG_FAMILY, family);
    if (family == AF_INET && inet_ntop(family, &address.four.sin_addr, text, sizeof text) != NULL)
        fprintf(out, ", sin_port=htons(%u), sin_addr=inet_addr(\"%s\")", ntohs(address.four.sin_port), text);
    if (family == AF_INET6 && inet_ntop(family, &address.six.sin6_addr, text, sizeof text) != NULL)
        fprintf(out, ", sin6_port=htons(%u), sin6_addr=\"%s\"", ntohs(address.six.sin6_port), text);
    if (family == AF_UNIX && size > sizeof family) {
        const char *path = address.local.sun_path;
        const size_t room = size - sizeof family;
        fputs(*path == '\0' ? ", sun_path=@" : ", sun_path=", out);
        trace_put_quoted(out, path + (*path == '\0'), *path == '\0' ? room - 1 : strnlen(path, room), false);
    }
    putc('}', out);
}

static void put_status(FILE *out, int32_t status)
{
    if (WIFEXITED(status)) {
        fprintf(out, "[exited with %d]", WEXITSTATUS(status));
    } else if (WIFSIGNALED(status)) {
        trace_put_signal(out, "[killed by SIG", WTERMSIG(status));
        putc(']', out);
    } else {
        fprintf(out, "[%#x]", status);
    }
}

static void put_descriptor_set(FILE *out, const uint8_t *bits, size_t size)
{
    const char *separator = "";
    putc('[', out);
    for (size_t fd = 0; fd < size * 8; fd++)
        if ((bits[fd / 8] >> fd % 8 & 1) != 0) {
            fprintf(out, "%s%zu", separator, fd);
            separator = " ";
        }
    putc(']', out);
}

static void put_polled(FILE *out, const struct pollfd *polled)
{
    fprintf(out, "{fd=%d, events=", polled->fd);
    trace_put_named(out, ARG_POLLFD, (uint16_t)polled->events);
    if (polled->revents != 0) {
        fputs(", revents=", out);
        trace_put_named(out, ARG_POLLFD, (uint16_t)polled->revents);
    }
    putc('}', out);
}

static void put_clone(FILE *out, const struct clone_args *clone)
{
    fputs("{flags=", out);
    trace_put_named(out, ARG_CLONE_FLAGS, clone->flags);
    fputs(", exit_signal=", out);
    trace_put_signal(out, "SIG", (int32_t)clone->exit_signal);
    fputs(", stack=", out);
    trace_put_pointer(out, clone->stack);
    fprintf(out, ", stack_size=%#llx", clone->stack_size);
    if ((clone->flags & CLONE_SETTLS) != 0)
        fprintf(out, ", tls=%#llx", clone->tls);
    putc('}', out);
}

static void put_open_how(FILE *out, const struct open_how *how)
{
    fputs("{flags=", out);
    trace_put_named(out, ARG_OPEN_FLAGS, how->flags);
    fprintf(out, ", mode=%#03llo, resolve=", how->mode);
    trace_put_named(out, ARG_OPEN_HOW, how->resolve);
    putc('}', out);
}

static void put_terminal_modes(FILE *out, const struct termios *modes)
{
    fprintf(out, "{c_iflag=%#x, c_oflag=%#x, c_cflag=%#x, c_lflag=", modes->c_iflag, modes->c_oflag,
            modes->c_cflag);
    trace_put_named(out, ARG_TERMIOS, modes->c_lflag);
    fputs(", ...}", out);
}

static void put_lock(FILE *out, const struct flock *lock)
{
    fputs("{l_type=", out);
    trace_put_named(out, ARG_FLOCK, (uint16_t)lock->l_type);
    fputs(", l_whence=", out);
    trace_put_named(out, ARG_WHENCE, (uint16_t)lock->l_whence);
    fprintf(out, ", l_start=%ld, l_len=%ld}", lock->l_start, lock->l_len);
}

/* One integer, or a short array of them. */
static void put_integers(FILE *out, const uint8_t *bytes, size_t size, size_t width)
{
    putc('[', out);
    for (size_t at = 0; at + width <= size; at += width) {
        int64_t value = 0;
        memcpy(&value, bytes + at, width);
        fputs(at != 0 ? ", " : "", out);
        trace_put_signed(out, width == sizeof(int32_t) ? (int32_t)value : value);
    }
    fputs(size == TRACE_DATA ? ", ...]" : "]", out);
}

void trace_put_structure(FILE *out, enum argument_type type, const void *bytes, size_t size)
{
    union {
        struct stat file;
        uint64_t mask;
        int32_t number;
        struct timespec time;
        struct pollfd polled;
        struct epoll_event event;
        struct clone_args clone;
        struct open_how how;
        struct termios modes;
        struct winsize window;
        struct flock lock;
    } value = {0};
    memcpy(&value, bytes, lesser(size, sizeof value));
    switch (type) {
    case ARG_SOCKADDR:
        put_address(out, bytes, size);
        break;
    case ARG_SIGSET:
        put_mask(out, value.mask);
        break;
    case ARG_WAIT_STATUS:
        put_status(out, value.number);
        break;
    case ARG_FD:
        trace_put_signed(out, value.number);
        break;
    case ARG_FD_BITS:
        put_descriptor_set(out, bytes, size);
        break;
    case ARG_POLLFD:
        put_polled(out, &value.polled);
        break;
    case ARG_CLONE_ARGS:
        put_clone(out, &value.clone);
        break;
    case ARG_OPEN_HOW:
        put_open_how(out, &value.how);
        break;
    case ARG_TERMIOS:
        put_terminal_modes(out, &value.modes);
        break;
    case ARG_FLOCK:
        put_lock(out, &value.lock);
        break;
    case ARG_WINSIZE:
        fprintf(out, "{ws_row=%u, ws_col=%u}", value.window.ws_row, value.window.ws_col);
        break;
    case ARG_EPOLL_EVENT:
        fputs("{events=", out);
        trace_put_named(out, ARG_EPOLL_EVENT, value.event.events);
        fprintf(out, ", data=%#" PRIx64 "}", value.event.data.u64);
        break;
    case ARG_STAT:
        fputs("{st_mode=", out);
        trace_put_named(out, ARG_STAT, value.file.st_mode & S_IFMT);
        fprintf(out, "|%#o, st_size=%ld, ...}", value.file.st_mode & ~S_IFMT, value.file.st_size);
        break;
    case ARG_TIMESPEC:
    case ARG_TIMEVAL:
        fprintf(out, "{tv_sec=%ld, tv_%csec=%ld}", value.time.tv_sec, type == ARG_TIMEVAL ? 'u' : 'n',
                value.time.tv_nsec);
        break;
    default:
        put_integers(out, bytes, size, type == ARG_INT64 ? sizeof(int64_t) : sizeof(int32_t));
    }
}
