/* Shifts or freezes the time of day. The monotonic clocks run on, so that sleeps and timeouts keep their
 * length. */
#include "number.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

static int64_t shift, frozen_at; /* in nanoseconds */
static bool frozen;

static const char *read_shift(const char *text, int64_t *value)
{
    const int64_t sign = *text == '-' ? -1 : 1;
    text = read_decimal(text + (*text == '-' || *text == '+'), value);
    if (text == NULL)
        return NULL;
    const int64_t unit = *text == 'd' ? 86400 : *text == 'h' ? 3600 : *text == 'm' ? 60 : 1;
    if (__builtin_mul_overflow(*value, sign * unit, value) || *value > INT64_MAX / 2)
        return NULL;
    return text + (unit != 1 || *text == 's');
}

static int64_t real_time(clockid_t clock)
{
    struct timespec now = {0};
    lz_own_call(SYS_clock_gettime, LZ_ARGS((uint64_t)clock, (uint64_t)&now));
    return now.tv_sec * BILLION + now.tv_nsec;
}

static const char *start(const char *program)
{
    (void)program;
    frozen = lz_setting("freeze") != NULL;
    if (frozen == (lz_setting("shift") != NULL))
        return "it takes either shift or freeze";
    if (!read_setting("freeze", read_decimal, &frozen_at))
        return "freeze takes seconds since 1970";
    if (!read_setting("shift", read_shift, &shift) || real_time(CLOCK_REALTIME) + shift < 0)
        return "shift takes a span such as 90, -15m, 2h or 365d, which ends after 1970";
    return NULL;
}

static bool is_time_of_day(uint64_t argument)
{
    const clockid_t clock = (clockid_t)argument;
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
}

static struct timespec shown_time(clockid_t clock)
{
    const int64_t now = frozen ? frozen_at : real_time(clock) + shift;
    return (struct timespec){now / BILLION, now % BILLION};
}

static enum lz_verdict answer(struct lz_call *call, uint64_t to, const void *from, size_t size,
                              int64_t result)
{
    call->result = lz_write(to, from, size) ? result : -EFAULT;
    return LZ_DONE;
}

/* Moves a deadline back to the real clock. One that is not valid is left for the kernel to refuse. */
static enum lz_verdict move_deadline(uint64_t *argument)
{
    struct timespec time;
    if (*argument == 0 || !lz_read(&time, *argument, sizeof time) || time.tv_sec < 0 || time.tv_nsec < 0 ||
        time.tv_nsec >= BILLION || time.tv_sec >= INT64_MAX / BILLION)
        return LZ_CONTINUE;
    const int64_t ahead = frozen ? frozen_at - real_time(CLOCK_REALTIME) : shift;
    int64_t real = 0;
    if (__builtin_sub_overflow(time.tv_sec * BILLION + time.tv_nsec, ahead, &real))
        return LZ_CONTINUE;
    time = real > 0 ? (struct timespec){real / BILLION, real % BILLION} : (struct timespec){0, 1};
    const uint64_t moved = lz_share(&time, sizeof time);
    *argument = moved != 0 ? moved : *argument;
    return LZ_CONTINUE;
}

static bool has_deadline(uint64_t operation)
{
    const uint32_t command = (uint32_t)operation & (uint32_t)FUTEX_CMD_MASK;
    return command == FUTEX_LOCK_PI || ((operation & FUTEX_CLOCK_REALTIME) != 0 && command != FUTEX_WAIT);
}

static enum lz_verdict before(struct lz_call *call)
{
    uint64_t *arg = call->arg;
    if (call->number == SYS_futex)
        return has_deadline(arg[1]) ? move_deadline(&arg[3]) : LZ_CONTINUE;
    if (call->number == SYS_clock_nanosleep)
        return is_time_of_day(arg[0]) && (arg[1] & TIMER_ABSTIME) != 0 ? move_deadline(&arg[2]) : LZ_CONTINUE;
    if (call->number == SYS_clock_gettime && !is_time_of_day(arg[0]))
        return LZ_CONTINUE;
    const struct timespec now =
        shown_time(call->number == SYS_clock_gettime ? (clockid_t)arg[0] : CLOCK_REALTIME);
    if (call->number == SYS_clock_gettime)
        return answer(call, arg[1], &now, sizeof now, 0);
    if (call->number == SYS_time)
        return answer(call, arg[0], &now.tv_sec, arg[0] != 0 ? sizeof now.tv_sec : 0, now.tv_sec);
    if (arg[0] != 0 &&
        !lz_write(arg[0], &(struct timeval){now.tv_sec, now.tv_nsec / 1000}, sizeof(struct timeval)))
        return answer(call, 0, NULL, 0, -EFAULT);
    arg[0] = 0; /* the kernel still fills in the time zone */
    return LZ_CONTINUE;
}

/* The counter's rate is not known here, so it moves by one tick for each nanosecond. */
static uint64_t rdtsc(uint64_t counter)
{
    return frozen ? (uint64_t)frozen_at : counter + (uint64_t)shift;
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .flags = LZ_VDSO,
    .calls = "clock_gettime gettimeofday time clock_nanosleep futex",
    .settings = "shift freeze",
    .start = start,
    .before = before,
    .rdtsc = rdtsc,
};
