/* Takes each hook to the leader's side or the reader's. The command gives the settings. */
#include "../number.h"
#include "follow.h"

#include <elf.h>
#include <signal.h>

struct lz_stream *stream;
struct lz_reader *reader;
int32_t owner;
bool is_only_plugin, keeps_output;

static const struct side *side;

static const char *start(const char *program)
{
    (void)program;
    int64_t index = -1;
    stream = lz_shared();
    if (stream->conductor == 0 || !read_setting("reader", read_whole, &index) || index >= LZ_READERS_MAX)
        return "use it through --follower, --record or --replay";
    reader = index >= 0 ? &stream->readers[index] : NULL;
    side = reader != NULL ? &following : &leading;
    is_only_plugin = lz_setting("alone") != NULL;
    keeps_output = lz_setting("output") != NULL;
    calls_find_loader();
    struct thread *self = lz_thread();
    tasks_begin(self);
    owner = self->pid;
    side->start(self, lz_auxv(AT_RANDOM));
    return NULL;
}

static void event(enum lz_event what, int32_t value)
{
    struct thread *self = lz_thread();
    if (what == LZ_SIGNAL && (value == SIGSEGV || value == SIGBUS || value == SIGILL || value == SIGFPE))
        self->fault = value;
    if (what != LZ_THREAD && what != LZ_FORK)
        return;
    tasks_begin(self);
    if (what == LZ_FORK) {
        owner = self->pid;
        baton_reset(self);
    }
    side->start(self, 0);
    tasks_adopt(self);
}

static enum lz_verdict before(struct lz_call *call)
{
    struct thread *self = lz_thread();
    if (call->number == SYS_mmap)
        layout_before(self, call);
    return maps_redirect(self, call) ? LZ_CONTINUE : side->before(self, call);
}

static void after(struct lz_call *call)
{
    if (call->number == SYS_mmap)
        layout_after(lz_thread(), call);
    side->after(lz_thread(), call);
}

static enum lz_verdict on_signal(const void *info, bool at_call)
{
    return side->signal(lz_thread(), info, at_call);
}

static uint64_t rdtsc(uint64_t counter)
{
    return calls_from_loader() ? counter : side->rdtsc(lz_thread(), counter);
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .flags = LZ_RESTARTS,
    .calls = "all",
    .settings = "reader output alone",
    .thread_size = sizeof(struct thread),
    .shared_size = sizeof(struct lz_stream),
    .start = start,
    .before = before,
    .after = after,
    .rdtsc = rdtsc,
    .event = event,
    .signal = on_signal,
    .exec = lead_exec,
};
