#include "cli/launch/trace_plan.h"

#include "abi/trace_ring.h"
#include "cli/profile/calls.h"

#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define WHOLE TRACE_STRING_MAX

const uint16_t trace_limits[ARG_TYPES] = {
    [ARG_BYTES] = 32,
    [ARG_TEXT] = UINT8_MAX,
    [ARG_PATH] = WHOLE,
    [ARG_STRING] = WHOLE,
    [ARG_ARGV] = (TRACE_ELEMENTS + 1) * sizeof(char *), /* one more shows whether there are more */
    [ARG_IOVEC] = TRACE_ELEMENTS * sizeof(struct iovec),
    [ARG_MSGHDR] = WHOLE,
    [ARG_MMSGHDR] = 6 * sizeof(struct mmsghdr), /* a message can take several of an argument's buffers */
    [ARG_CONTROL] = 2 * TRACE_DATA,
    [ARG_POLLFD] = TRACE_ELEMENTS * sizeof(struct pollfd),
    [ARG_EPOLL_EVENT] = TRACE_ELEMENTS * sizeof(struct epoll_event),
    [ARG_FD_BITS] = sizeof(fd_set),
    [ARG_SOCKADDR] = sizeof(struct sockaddr_un),
    [ARG_STAT] = offsetof(struct stat, st_blksize),
    [ARG_CLONE_ARGS] = TRACE_DATA,
    [ARG_OPEN_HOW] = TRACE_DATA,
    [ARG_INT32] = TRACE_DATA,
    [ARG_INT64] = TRACE_DATA,
    [ARG_SIGSET] = WHOLE,
    [ARG_TIMESPEC] = WHOLE,
    [ARG_TIMEVAL] = WHOLE,
    [ARG_FD_PAIR] = WHOLE,
    [ARG_WAIT_STATUS] = WHOLE,
    [ARG_TERMIOS] = WHOLE,
    [ARG_WINSIZE] = WHOLE,
    [ARG_FLOCK] = WHOLE,
};

/* Applies the value of one --trace. As in strace, a `!` before the first name holds for the whole list. */
static bool apply_list(struct context *context, const char *list, bool traced[SYSCALL_LIMIT])
{
    const struct origin origin = {.name = "--trace"};
    char *text = copy_text(context, list, strlen(list));
    char *rest = NULL;
    const char *name = strtok_r(text, " +,", &rest);
    if (name == NULL)
        return FAIL(context, &origin, "no system call is named");
    for (const bool all_left_out = *name == '!'; name != NULL; name = strtok_r(NULL, " +,", &rest)) {
        const bool left_out = all_left_out || *name == '!';
        bool named[SYSCALL_LIMIT] = {0};
        name += *name == '!';
        if (*name == '\0')
            return FAIL(context, &origin, "a name must follow '!'");
        if (strcmp(name, "all") == 0)
            memset(named, true, sizeof named);
        else if (!calls_choose(context, name, &origin, named, SYSCALL_LIMIT))
            return false;
        for (size_t i = 0; i < SYSCALL_LIMIT; i++)
            traced[i] = named[i] ? !left_out : traced[i];
    }
    return true;
}

bool trace_plan(struct context *context, const struct options *options, struct hooks *hooks)
{
    bool traced[SYSCALL_LIMIT];
    memset(traced, options->trace.count == 0 || *options->trace.items[0] == '!', sizeof traced);
    for (size_t i = 0; i < options->trace.count; i++)
        if (!apply_list(context, options->trace.items[i], traced))
            return false;
    for (size_t i = 0; i < SYSCALL_LIMIT; i++)
        hooks->calls[i].traced = traced[i];
    hooks->tracing = true;
    hooks->timed = options->trace_summary;
    hooks->hide_vdso |= options->trace_vdso;
    hooks->copying = options_trace_lines(options);
    memcpy(hooks->trace_limits, trace_limits, sizeof trace_limits);
    return true;
}
