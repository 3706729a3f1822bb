/* Fails or delays calls, only ever with an answer that the kernel could give. Each thread counts its own
 * calls, and the choice depends only on that count and the seed, so it does not depend on how threads are
 * scheduled. */
#include "errors.h"
#include "number.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>

#define ERROR_MAX 4095
#define CALLS 512
#define LINE_SIZE 512

struct thread {
    int64_t count;
    int32_t late_error; /* for the close that is being made, or 0 */
};

struct line {
    size_t length;
    char text[LINE_SIZE];
};

static int64_t error, delay, nth, seed, quiet;
static int64_t probability = BILLION;
static int64_t log_file = -1;
static bool fails;           /* besides delaying */
static bool is_named[CALLS]; /* by its own name, and not only by a group */
static bool waits_for_main;
static _Atomic bool has_begun;
static uint64_t main_function; /* once it is known, and until it is entered */

static const char *read_error(const char *text, int64_t *value)
{
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (strcmp(text, errors[i].name) == 0) {
            *value = errors[i].number;
            return "";
        }
    text = read_whole(text, value);
    return *value >= 1 && *value <= ERROR_MAX ? text : NULL;
}

static void append(struct line *line, const char *text)
{
    for (; *text != '\0' && line->length < LINE_SIZE - 2; text++)
        line->text[line->length++] = (unsigned char)*text < ' ' ? '?' : *text;
}

static void append_number(struct line *line, uint64_t number)
{
    char digits[24] = {0};
    size_t start = sizeof digits - 1;
    do
        digits[--start] = (char)('0' + number % 10);
    while ((number /= 10) != 0);
    append(line, digits + start);
}

/* Notes the calls that the setting names one by one. Returns NULL, or why one of them cannot be failed. */
static const char *read_calls(const char *text)
{
    static struct line problem;
    for (size_t length = 0; *text != '\0'; text += length + (text[length] != '\0')) {
        for (length = 0; text[length] != '\0' && text[length] != '+' && text[length] != ' ';)
            length++;
        for (uint32_t number = 0; number < CALLS && length != 0; number++) {
            const char *name = lz_call_name(number);
            is_named[number] |= strncmp(name, text, length) == 0 && name[length] == '\0';
            if (is_named[number] && fails && never_fails(number)) {
                append(&problem, name);
                append(&problem, " never fails, so it can only be delayed");
                return problem.text;
            }
        }
    }
    return NULL;
}

static const char *start(const char *program)
{
    (void)program;
    if (!read_setting("error", read_error, &error))
        return "error takes a name such as ENOSPC, or a number from 1 to 4095";
    if (!read_setting("delay", read_decimal, &delay))
        return "delay takes seconds, as in 0.25";
    if (!read_setting("probability", read_decimal, &probability) || probability > BILLION)
        return "probability takes a number from 0 to 1";
    if (!read_setting("nth", read_whole, &nth) || (nth == 0 && lz_setting("nth") != NULL))
        return "nth takes a whole number from 1 on";
    if (!read_setting("seed", read_whole, &seed))
        return "seed takes a whole number";
    if (!read_setting("quiet", read_whole, &quiet) || quiet > 1)
        return "quiet takes 0 or 1";
    const char *from = lz_setting("from") != NULL ? lz_setting("from") : "start";
    waits_for_main = strcmp(from, "main") == 0;
    if (!waits_for_main && strcmp(from, "start") != 0)
        return "from takes start or main";
    if (lz_setting("log") != NULL &&
        (log_file = lz_file_call(
             SYS_open, LZ_ARGS((uint64_t)lz_setting("log"), O_WRONLY | O_CREAT | O_APPEND, 0666))) < 0)
        return "it cannot write to its log";
    fails = error != 0 || lz_setting("delay") == NULL;
    has_begun = !waits_for_main || lz_auxv(AT_BASE) == 0; /* a static program may have no symbols */
    return read_calls(lz_setting("calls"));
}

/* Stripped programs have no symbol for main, but they pass it to __libc_start_main. That is told to call
 * itself instead, and on this second entry the hook makes it "return" into main, with the arguments as they
 * are. */
static enum lz_verdict at_libc_start(struct lz_call *call)
{
    struct lz_registers *registers = lz_registers();
    if (!waits_for_main)
        return LZ_CONTINUE;
    has_begun = main_function != 0;
    if (!has_begun) {
        main_function = call->arg[0];
        call->arg[0] = registers->rip;
        return LZ_CONTINUE;
    }
    waits_for_main = false;
    registers->rsp -= sizeof main_function;
    lz_write(registers->rsp, &main_function, sizeof main_function);
    return LZ_DONE;
}

/* The output function of SplitMix64. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

static bool is_chosen(int64_t count)
{
    const uint64_t draw = mix(mix((uint64_t)seed) + (uint64_t)count * UINT64_C(0x9e3779b97f4a7c15));
    return (nth == 0 || count == nth) && (int64_t)(draw % BILLION) < probability;
}

static bool append_path(void *line, const struct lz_buffer *buffer)
{
    char path[LINE_SIZE / 4] = {0};
    if (strcmp(buffer->type, "PATH") == 0 &&
        lz_read(path, buffer->address, buffer->size < sizeof path ? buffer->size : sizeof path - 1) &&
        path[0] != '\0') {
        append(line, " ");
        append(line, path);
    }
    return false;
}

/* "tid 812, call 3: openat /etc/passwd: EMFILE". A domain's paths stay out of it. */
static void log_fault(const struct lz_call *call, int64_t count, int32_t given)
{
    struct line line = {0};
    append(&line, "tid ");
    append_number(&line, (uint64_t)lz_own_call(SYS_gettid, LZ_ARGS(0)));
    append(&line, ", call ");
    append_number(&line, (uint64_t)count);
    append(&line, ": ");
    append(&line, lz_call_name(call->number));
    if (call->domain == 0)
        lz_buffers_in(call, append_path, &line);
    append(&line, delay == 0 ? ": " : given != 0 ? ": delayed, " : ": delayed");
    const size_t length = line.length;
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].number == given)
            append(&line, errors[i].name);
    if (given != 0 && line.length == length)
        append_number(&line, (uint64_t)given);
    line.text[line.length] = log_file >= 0 ? '\n' : '\0';
    if (log_file >= 0)
        lz_file_call(SYS_write, LZ_ARGS((uint64_t)log_file, (uint64_t)line.text, line.length + 1));
    else if (quiet == 0)
        lz_log("%s", line.text);
}

/* Returns 0 if the call is not one to fail. A brk that only asks cannot. */
static int32_t error_for(const struct lz_call *call)
{
    const bool named = call->number < CALLS && is_named[call->number];
    const int32_t usual = error_of_circumstance(call->number);
    if (!fails || (usual == 0 && !named) || (call->number == SYS_brk && call->arg[0] == 0))
        return 0;
    return error != 0 && call->number != SYS_brk ? (int32_t)error
           : usual != 0                          ? usual
                                                 : error_of_argument(call->number);
}

static enum lz_verdict before(struct lz_call *call)
{
    struct thread *thread = lz_thread();
    if (!has_begun || call->number == SYS_rt_sigreturn || !is_chosen(++thread->count))
        return LZ_CONTINUE;
    const int32_t given = error_for(call);
    if (given != 0 || delay != 0)
        log_fault(call, thread->count, given);
    struct timespec left = {delay / BILLION, delay % BILLION};
    while (delay != 0 && lz_own_call(SYS_nanosleep, LZ_ARGS((uint64_t)&left, (uint64_t)&left)) == -EINTR)
        continue;
    /* brk fails by returning the old break, and close frees the descriptor even when it fails. */
    if (given != 0 && call->number == SYS_brk)
        call->arg[0] = 0;
    if (call->number == SYS_close)
        thread->late_error = given;
    call->result = -given;
    return given == 0 || call->number == SYS_brk || call->number == SYS_close ? LZ_CONTINUE : LZ_DONE;
}

static void after(struct lz_call *call)
{
    struct thread *thread = lz_thread();
    if (call->number != SYS_close)
        return;
    if (call->result == 0)
        call->result = -thread->late_error;
    thread->late_error = 0;
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .functions = "__libc_start_main",
    .settings = "error delay probability nth seed from quiet",
    .thread_size = sizeof(struct thread),
    .start = start,
    .before = before,
    .after = after,
    .function = at_libc_start,
    .files = "log",
};
