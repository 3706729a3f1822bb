/* Logs each file that the program fails to open, and at its exit how many it tried.
 *     lzbox --plugin example cat /missing */
#include <lzbox/plugin.h>

/* The program cannot read this. Hooks run on many threads at once, so it is atomic. */
static _Atomic uint32_t opens;

static enum lz_verdict before(struct lz_call *call)
{
    (void)call; /* change call->arg here, or set call->result and return LZ_DONE */
    opens++;
    return LZ_CONTINUE;
}

static void after(struct lz_call *call)
{
    char path[256];
    /* The program's pointers cannot be followed; copy what they lead to. */
    if (call->result < 0 && lz_read_string(path, call->arg[1], sizeof path) >= 0)
        lz_log("%s: error %d", path, (int)-call->result);
}

static void event(enum lz_event what, int32_t status)
{
    if (what == LZ_EXIT)
        lz_log("%u opens, status %d", opens, status);
}

/* Only the calls named here leave the fast path. */
const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .calls = "openat",
    .before = before,
    .after = after,
    .event = event,
};
