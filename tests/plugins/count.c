/* Counts calls and function entries, and logs events. With raise=N each first hook sends its own thread that
 * signal, which is sure to interrupt the call. */
#include "plugins/number.h"

#include <sys/syscall.h>

static _Atomic uint64_t befores, afters, entries;
static int64_t raised;

static void raise_signal(void)
{
    if (raised != 0)
        lz_own_call(SYS_tkill, LZ_ARGS((uint64_t)lz_own_call(SYS_gettid, LZ_ARGS(0)), (uint64_t)raised));
}

static const char *start(const char *program)
{
    if (lz_setting("events") != NULL)
        lz_log("start %s", program);
    return read_setting("raise", read_whole, &raised) ? NULL : "raise takes a number";
}

static enum lz_verdict before(struct lz_call *call)
{
    (void)call;
    befores++;
    ++*(uint64_t *)lz_thread();
    raise_signal();
    return LZ_CONTINUE;
}

static void after(struct lz_call *call)
{
    char byte;
    (void)call;
    afters += !lz_read(&byte, 0, 1); /* a copy that faults must fail, whatever the call was */
}

/* The first function gets another argument, and the second does not run. */
static enum lz_verdict function(struct lz_call *call)
{
    entries++;
    raise_signal();
    call->arg[0] += call->number == 0 ? 100 : 0;
    call->result = -7;
    return call->number == 1 ? LZ_DONE : LZ_CONTINUE;
}

static void event(enum lz_event what, int32_t value)
{
    static const char *const names[] = {"thread", "fork", "signal", "thread exit", "exit"};
    if (lz_setting("events") != NULL)
        lz_log("%s %d, own %lu", names[what], what <= LZ_FORK ? value > 0 : value, *(uint64_t *)lz_thread());
    else if (what == LZ_EXIT)
        lz_log("%lu before, %lu after, %lu entries", (uint64_t)befores, (uint64_t)afters, (uint64_t)entries);
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .calls = "getppid",
    .settings = "raise events",
    .thread_size = sizeof(uint64_t),
    .start = start,
    .before = before,
    .after = after,
    .function = function,
    .event = event,
};
