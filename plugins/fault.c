/* Fails or delays calls. Each thread counts its own, and the choice depends only on that count and the seed,
 * so it does not depend on how threads are scheduled. */
#include "number.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#define ERROR_MAX 4095
#define NAMED(name)                                                                                          \
    {                                                                                                        \
#name, name                                                                                          \
    }

static const struct {
    const char *name;
    int32_t number;
} errors[] = {
    NAMED(EPERM),      NAMED(ENOENT),    NAMED(ESRCH),        NAMED(EINTR),        NAMED(EIO),
    NAMED(ENXIO),      NAMED(E2BIG),     NAMED(EBADF),        NAMED(ECHILD),       NAMED(EAGAIN),
    NAMED(ENOMEM),     NAMED(EACCES),    NAMED(EFAULT),       NAMED(EBUSY),        NAMED(EEXIST),
    NAMED(EXDEV),      NAMED(ENODEV),    NAMED(ENOTDIR),      NAMED(EISDIR),       NAMED(EINVAL),
    NAMED(ENFILE),     NAMED(EMFILE),    NAMED(EFBIG),        NAMED(ENOSPC),       NAMED(EROFS),
    NAMED(EPIPE),      NAMED(ENOSYS),    NAMED(ELOOP),        NAMED(ENOTEMPTY),    NAMED(EOPNOTSUPP),
    NAMED(EADDRINUSE), NAMED(ENETDOWN),  NAMED(ENETUNREACH),  NAMED(ECONNABORTED), NAMED(ECONNRESET),
    NAMED(ENOBUFS),    NAMED(ETIMEDOUT), NAMED(ECONNREFUSED), NAMED(EHOSTUNREACH), NAMED(EDQUOT),
};

static int64_t error, delay, nth, seed;
static int64_t probability = BILLION;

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
    if (error == 0 && lz_setting("delay") == NULL)
        error = EIO;
    return NULL;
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

static enum lz_verdict before(struct lz_call *call)
{
    int64_t *count = lz_thread();
    /* A signal handler has nowhere else to go. */
    if (call->number == SYS_rt_sigreturn || !is_chosen(++*count))
        return LZ_CONTINUE;
    struct timespec left = {delay / BILLION, delay % BILLION};
    while (delay != 0 && lz_own_call(SYS_nanosleep, LZ_ARGS((uint64_t)&left, (uint64_t)&left)) == -EINTR)
        continue;
    call->result = -error;
    return error != 0 ? LZ_DONE : LZ_CONTINUE;
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .settings = "error delay probability nth seed",
    .thread_size = sizeof(int64_t),
    .start = start,
    .before = before,
};
