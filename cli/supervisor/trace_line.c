#include "cli/supervisor/trace_line.h"

#include "cli/supervisor/trace_buffers.h"
#include "cli/supervisor/trace_names.h"
#include "cli/supervisor/trace_text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

static void put_clone_flags(FILE *out, uint32_t flags)
{
    if ((flags & ~CSIGNAL) != 0 || flags == 0)
        trace_put_named(out, ARG_CLONE_FLAGS, flags & ~CSIGNAL);
    if ((flags & CSIGNAL) != 0)
        trace_put_signal(out, flags > CSIGNAL ? "|SIG" : "SIG", (int32_t)(flags & CSIGNAL));
}

static void put_argument(FILE *out, struct argument argument, const struct traced_call *call, size_t index,
                         int64_t result)
{
    const enum argument_type type = argument.type;
    const uint64_t value = call->arg[index];
    if (type == ARG_INT || type == ARG_FD || type == ARG_PID || type == ARG_COMMAND)
        trace_put_signed(out, (int32_t)value);
    else if (type == ARG_LONG)
        trace_put_signed(out, (int64_t)value);
    else if (type == ARG_SIZE || type == ARG_UINT)
        trace_put_decimal(out, type == ARG_UINT ? (uint32_t)value : value);
    else if (type == ARG_HEX || type == ARG_VARIES)
        fprintf(out, "%#" PRIx64, value);
    else if (type == ARG_MODE || type == ARG_CREATE_MODE)
        fprintf(out, "%#03o", (uint32_t)value);
    else if (type == ARG_POINTER || (type == ARG_WAIT_STATUS && result <= 0))
        trace_put_pointer(out, value);
    else if (type == ARG_SIGNAL)
        trace_put_signal(out, "SIG", (int32_t)value);
    else if (type == ARG_CLONE_FLAGS)
        put_clone_flags(out, (uint32_t)value);
    else if (argument.flow != 0)
        trace_put_buffer(out, call, argument, value, result);
    else
        trace_put_named(out, type, (uint32_t)value);
}

static void put_result(FILE *out, int64_t result, bool is_address)
{
    const char *name = result < 0 && result >= -ERRNO_MAX ? strerrorname_np((int)-result) : NULL;
    if (name != NULL)
        fprintf(out, "-1 %s (%s)", name, strerrordesc_np((int)-result));
    else if (result < 0 && result >= -ERRNO_MAX)
        fprintf(out, "-1 (errno %" PRId64 ")", -result);
    else if (is_address)
        fprintf(out, "%#" PRIx64, result);
    else
        trace_put_signed(out, result);
}

void trace_put_name(FILE *out, uint32_t number)
{
    if (syscall_row(number)->class != CLASS_UNKNOWN)
        fputs(syscall_row(number)->name, out);
    else
        fprintf(out, "syscall_%#x", number);
}

static void put_name_and_arguments(FILE *out, const struct traced_call *call, int64_t result)
{
    const bool known = syscall_row(call->number)->class != CLASS_UNKNOWN;
    trace_put_name(out, call->number);
    putc('(', out);
    for (uint32_t i = 0; i < ARGUMENT_COUNT; i++) {
        const struct argument argument =
            known ? syscall_argument(call->number, call->arg, i) : (struct argument){.type = ARG_HEX};
        if (argument.type == ARG_NONE ||
            (argument.type == ARG_CREATE_MODE && (call->arg[i - 1] & O_CREAT) == 0 &&
             (call->arg[i - 1] & O_TMPFILE) != O_TMPFILE))
            break;
        if (i != 0)
            fputs(", ", out);
        put_argument(out, argument, call, i, result);
    }
    putc(')', out);
}

void trace_put_call(FILE *out, const struct traced_call *call, const int64_t *result)
{
    put_name_and_arguments(out, call, result != NULL ? *result : -1);
    fputs(" = ", out);
    if (result != NULL)
        put_result(out, *result, (syscall_row(call->number)->flags & RETURNS_ADDRESS) != 0);
    else
        putc('?', out);
    putc('\n', out);
}

void trace_put_unfinished(FILE *out, const struct traced_call *call)
{
    fputs("+++ unfinished: ", out);
    put_name_and_arguments(out, call, -1);
    fputs(" +++\n", out);
}

void trace_put_delivery(FILE *out, const struct trace_record *record)
{
    siginfo_t info = {0};
    memcpy(&info, record->bytes, sizeof record->bytes);
    const int number = info.si_signo;
    fputs("--- ", out);
    trace_put_signal(out, "SIG", number);
    fprintf(out, " {si_code=%d", info.si_code);
    if ((info.si_code <= 0 && info.si_code != SI_TIMER) || number == SIGCHLD)
        fprintf(out, ", si_pid=%d", info.si_pid);
    else if (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE)
        fprintf(out, ", si_addr=%#" PRIxPTR, (uintptr_t)info.si_addr);
    fputs("} ---\n", out);
}
