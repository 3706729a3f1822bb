/* A plugin of ABI 1 that uses each member, hook and service of that version. It must keep working as it is.
 * lzbox/plugin.h beside it is the header as it was released. */
#include <lzbox/plugin.h>

enum { OPENAT = 257, GETPPID = 110, GETPID = 39, GETCWD = 79, CLOSE = 3, THREAD_SIZE = 64 };

static const char *start(const char *program)
{
    char *copy = lz_alloc(2);
    if (!copy)
        return "no memory";
    copy[0] = program[0];
    lz_log("start %s %s", copy, lz_setting("word"));
    lz_free(copy);
    return NULL;
}

static enum lz_verdict before(struct lz_call *call)
{
    char path[8];
    if (call->number == GETPPID) {
        uint32_t *count = lz_thread();
        call->result = 1000 + ++*count + call->domain;
        return LZ_DONE;
    }
    /* The file called "alias" is /dev/null. */
    if (call->number == OPENAT && lz_read_string(path, call->arg[1], sizeof path) == 5 && path[0] == 'a')
        call->arg[1] = lz_share("/dev/null", sizeof "/dev/null");
    return LZ_CONTINUE;
}

static void after(struct lz_call *call)
{
    char first;
    if (call->number == GETCWD && call->result > 2 && lz_read(&first, call->arg[0], 1) && first == '/')
        lz_write(call->arg[0], "/x", sizeof "/x");
}

static enum lz_verdict function(struct lz_call *call)
{
    const int64_t fd = lz_program_call(OPENAT, LZ_ARGS(0, lz_share("/dev/null", sizeof "/dev/null")));
    const bool served =
        fd >= 0 && lz_program_call(CLOSE, LZ_ARGS((uint64_t)fd)) == 0 && lz_own_call(GETPID, LZ_ARGS(0)) > 0;
    call->result = served ? (int64_t)call->arg[0] + call->number + 1 : -1;
    return LZ_DONE;
}

static uint64_t rdtsc(uint64_t counter)
{
    return counter ? 77 : 0;
}

static void event(enum lz_event what, int32_t value)
{
    lz_log("event %u %d", what, what == LZ_THREAD || what == LZ_FORK ? value > 0 : value);
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .flags = LZ_VECTORS | LZ_VDSO,
    .calls = "openat getppid getcwd",
    .functions = "l64a",
    .settings = "word",
    .thread_size = THREAD_SIZE,
    .start = start,
    .before = before,
    .after = after,
    .function = function,
    .rdtsc = rdtsc,
    .event = event,
};
