#include "cli/supervisor/trace_line.h"

#include "cli/supervisor/trace_names.h"
#include "runtime/page.h"
#include "runtime/string.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

/* printf would take most of the keeper's time. */
static void put_decimal(FILE *out, uint64_t value)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + value % 10);
    while ((value /= 10) != 0);
    fwrite(digits + start, 1, sizeof digits - start, out);
}

static void put_signed(FILE *out, int64_t value)
{
    if (value < 0)
        putc('-', out);
    put_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static void put_pointer(FILE *out, uint64_t value)
{
    if (value == 0)
        fputs("NULL", out);
    else
        fprintf(out, "%#" PRIx64, value);
}

/* Only printable ASCII gets out, so the program can neither break a line nor drive a terminal. */
static void put_quoted(FILE *out, const uint8_t *bytes, size_t size, bool cut)
{
    static const char special[] = "\"\\\t\n\v\f\r";
    static const char letters[] = "\"\\tnvfr";
    putc('"', out);
    for (size_t i = 0; i < size; i++) {
        const char *found = memchr(special, bytes[i], sizeof special - 1);
        const bool before_digit = i + 1 < size && bytes[i + 1] >= '0' && bytes[i + 1] <= '9';
        if (found != NULL)
            fprintf(out, "\\%c", letters[found - special]);
        else if (bytes[i] >= ' ' && bytes[i] <= '~')
            putc(bytes[i], out);
        else if (bytes[i] == 0 && !before_digit)
            fputs("\\0", out);
        else
            fprintf(out, "\\%0*o", before_digit ? 3 : 1, bytes[i]);
    }
    fputs(cut ? "\"..." : "\"", out);
}

static void put_string(FILE *out, const uint8_t *bytes, size_t size)
{
    const size_t length = strnlen((const char *)bytes, size);
    put_quoted(out, bytes, length, length == size);
}

static void put_strings(FILE *out, const struct captured *data)
{
    putc('[', out);
    for (size_t at = 0, count = 0; at < data->size; count++) {
        const size_t length = strnlen((const char *)data->bytes + at, data->size - at);
        fputs(count != 0 ? ", " : "", out);
        if (count == TRACE_STRINGS_MAX) {
            fputs("...", out);
            break;
        }
        put_quoted(out, data->bytes + at, length, length == TRACE_DATA - 1);
        at += length + 1;
    }
    putc(']', out);
}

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

static void put_address(FILE *out, const struct captured *data)
{
    union {
        struct sockaddr_un local;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = {0};
    char text[INET6_ADDRSTRLEN] = "";
    const size_t size = lesser(data->size, sizeof address.local);
    memcpy(&address, data->bytes, size);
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
        put_quoted(out, (const uint8_t *)path + (*path == '\0'),
                   *path == '\0' ? room - 1 : strnlen(path, room), false);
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

static void put_structure(FILE *out, enum argument_type type, const struct captured *data)
{
    union {
        uint64_t mask;
        int32_t pair[2];
        struct timespec time;
        struct stat file;
    } value = {.file = {0}};
    memcpy(&value, data->bytes, lesser(data->size, sizeof value));
    if (type == ARG_SIGSET) {
        put_mask(out, value.mask);
    } else if (type == ARG_FD_PAIR) {
        fprintf(out, "[%d, %d]", value.pair[0], value.pair[1]);
    } else if (type == ARG_WAIT_STATUS) {
        put_status(out, value.pair[0]);
    } else if (type == ARG_STAT) {
        fputs("{st_mode=", out);
        trace_put_named(out, ARG_STAT, value.file.st_mode & S_IFMT);
        fprintf(out, "|%#o, st_size=%ld, ...}", value.file.st_mode & ~S_IFMT, value.file.st_size);
    } else {
        fprintf(out, "{tv_sec=%ld, tv_nsec=%ld}", value.time.tv_sec, value.time.tv_nsec);
    }
}

/* `length` is that of a buffer, or negative if the call gave none. */
static void put_pointed_to(FILE *out, enum argument_type type, uint64_t value, const struct captured *data,
                           int64_t length)
{
    const bool is_buffer = type == ARG_BYTES || type == ARG_TEXT;
    if (data->size == 0 && !(is_buffer && length == 0 && value != 0))
        put_pointer(out, value);
    else if (is_buffer)
        put_quoted(out, data->bytes,
                   type == ARG_TEXT ? strnlen((const char *)data->bytes, data->size) : data->size,
                   (uint64_t)length > data->size);
    else if (type == ARG_PATH || type == ARG_STRING)
        put_string(out, data->bytes, data->size);
    else if (type == ARG_ARGV)
        put_strings(out, data);
    else if (type == ARG_SOCKADDR)
        put_address(out, data);
    else
        put_structure(out, type, data);
}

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
        put_signed(out, (int32_t)value);
    else if (type == ARG_LONG)
        put_signed(out, (int64_t)value);
    else if (type == ARG_SIZE || type == ARG_UINT)
        put_decimal(out, type == ARG_UINT ? (uint32_t)value : value);
    else if (type == ARG_HEX || type == ARG_VARIES)
        fprintf(out, "%#" PRIx64, value);
    else if (type == ARG_MODE || type == ARG_CREATE_MODE)
        fprintf(out, "%#03o", (uint32_t)value);
    else if (type == ARG_POINTER || (type == ARG_WAIT_STATUS && result <= 0))
        put_pointer(out, value);
    else if (type == ARG_SIGNAL)
        trace_put_signal(out, "SIG", (int32_t)value);
    else if (type == ARG_CLONE_FLAGS)
        put_clone_flags(out, (uint32_t)value);
    else if (argument.flow != 0)
        put_pointed_to(out, type, value, &call->captured[index],
                       argument.flow == FLOW_IN ? (int64_t)call->arg[argument.counter] : result);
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
        put_signed(out, result);
}

void trace_put_name(FILE *out, uint32_t number)
{
    if (syscall_row(number)->class != CLASS_UNKNOWN)
        fputs(syscall_row(number)->name, out);
    else
        fprintf(out, "syscall_%#x", number);
}

void trace_put_call(FILE *out, const struct traced_call *call, const int64_t *result)
{
    const struct syscall_row *row = syscall_row(call->number);
    trace_put_name(out, call->number);
    putc('(', out);
    for (size_t i = 0; i < COUNT_OF(row->arg); i++) {
        const struct argument argument =
            row->class != CLASS_UNKNOWN ? row->arg[i] : (struct argument){.type = ARG_HEX};
        if (argument.type == ARG_NONE)
            break;
        if (argument.type == ARG_CREATE_MODE && (call->arg[i - 1] & O_CREAT) == 0 &&
            (call->arg[i - 1] & O_TMPFILE) != O_TMPFILE)
            break;
        if (i != 0)
            fputs(", ", out);
        put_argument(out, argument, call, i, result != NULL ? *result : -1);
    }
    fputs(") = ", out);
    if (result != NULL)
        put_result(out, *result, (row->flags & RETURNS_ADDRESS) != 0);
    else
        putc('?', out);
    putc('\n', out);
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
