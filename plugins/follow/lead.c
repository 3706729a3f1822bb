/* The leader's side: makes every call, and writes it into the stream. A handler runs only at a call that the
 * stream has, since a reader can find no other point again. A signal that comes elsewhere is postponed. */
#include "follow.h"

#include <linux/sched.h>
#include <sys/stat.h>
#include <unistd.h>

static _Atomic bool has_threads; /* until then nothing else can want the baton */

struct writing {
    struct message message;
    const struct lz_call *call;
};

static void say(struct thread *self, enum lz_message kind, uint8_t flags, const void *bytes, uint64_t size)
{
    struct message message;
    ring_begin(&message, self, kind, 0);
    message.header.flags = flags;
    ring_put_across(&message, bytes, size);
    ring_end(&message, false);
}

static void start(struct thread *self, uint64_t random)
{
    struct {
        int32_t tid;
        uint8_t random[AT_RANDOM_SIZE];
    } data = {.tid = self->tid};
    if (random != 0) {
        ring_recover(self->pid);
        lz_read(data.random, random, sizeof data.random);
    }
    if (stream->abandoned)
        return;
    baton_take(self);
    struct message message;
    ring_begin(&message, self, LZ_MESSAGE_START, 0);
    if (random != 0)
        layout_choose(stream->head);
    ring_put_across(&message, &data, random != 0 ? sizeof data : sizeof data.tid);
    ring_end(&message, false);
}

static void put_buffer(struct message *message, const struct lz_buffer *buffer, uint64_t size)
{
    if (size == 0)
        return;
    const struct lz_item item = calls_item(buffer, size);
    ring_put(message, &item, sizeof item);
    for (uint64_t done = 0, part; (part = size - done) != 0; done += part) {
        uint8_t *room = ring_room(message, &part);
        if (!lz_read(room, buffer->address + done, part))
            memset(room, 0, part);
    }
}

static bool put_input(void *context, const struct lz_buffer *buffer)
{
    struct writing *writing = context;
    put_buffer(&writing->message, buffer, calls_input_size(writing->call, buffer));
    return true;
}

static bool put_output(void *message, const struct lz_buffer *buffer)
{
    put_buffer(message, buffer, buffer->size);
    return true;
}

static void put_file(struct message *message, uint64_t fd, int64_t offset, uint64_t size)
{
    struct stat file = {0};
    if (offset < 0 || lz_own_call(SYS_fstat, LZ_ARGS(fd, (uint64_t)&file)) < 0 || file.st_size <= offset)
        return;
    const struct lz_item item = {lesser(size, (uint64_t)(file.st_size - offset)), FILE_INDEX, {0}};
    ring_put(message, &item, sizeof item);
    for (uint64_t done = 0, part; (part = item.size - done) != 0; done += part) {
        uint8_t *room = ring_room(message, &part);
        memset(room, 0, part);
        lz_own_call(SYS_pread64, LZ_ARGS(fd, (uint64_t)room, part, (uint64_t)offset + done));
    }
}

/* The bytes that the kernel has copied between two descriptors may be output that a replay has to show. */
static void put_copied(struct message *message, const struct lz_call *call)
{
    const uint32_t source = call->number == SYS_sendfile;
    int64_t end = -1;
    if (call->arg[source + 1] == 0)
        end = lz_own_call(SYS_lseek, LZ_ARGS(call->arg[source], 0, SEEK_CUR));
    else
        lz_read(&end, call->arg[source + 1], sizeof end);
    put_file(message, call->arg[source], end - call->result, (uint64_t)call->result);
}

/* No other thread may run between a fork and its result, or readers would copy other memory. */
static bool keeps_baton(const struct thread *self, const struct lz_call *call)
{
    if (self->phase == IN_CALL || call->number == SYS_exit)
        return false;
    if ((lz_call_flags(call->number) & LZ_STARTS_TASK) != 0)
        return (self->child_flags & CLONE_VFORK) == 0;
    return call->number != SYS_exit_group || self->pid == owner;
}

/* Servers read the clock several times for each request. This writes the same messages as the general way, in
 * one step. It is not for a call that another plugin should see, or at which another thread should run. */
static bool read_clock(struct thread *self, struct lz_call *call)
{
    const uint32_t index = call->number == SYS_clock_gettime;
    if ((index == 0 && (call->number != SYS_gettimeofday || call->arg[1] != 0)) || call->arg[index] == 0 ||
        !is_only_plugin || baton_is_wanted(self))
        return false;
    struct {
        int64_t result;
        struct lz_item item;
        int64_t time[2];
    } answer = {0, {sizeof answer.time, index, {'T', 'I', 'M', 'E'}}, {0}};
    const uint64_t arguments[6] = {index != 0 ? (uint64_t)(int32_t)call->arg[0] : 0};
    uint64_t own[6] = {arguments[0]};
    own[index] = (uint64_t)answer.time;
    if (lz_own_call(call->number, own) != 0 || !lz_write(call->arg[index], answer.time, sizeof answer.time))
        return false;
    struct message message;
    ring_begin(&message, self, LZ_MESSAGE_CALL, call->number);
    ring_put(&message, arguments, sizeof arguments);
    ring_answer(&message);
    ring_put(&message, &answer, sizeof answer);
    ring_end(&message, false);
    call->result = 0;
    return true;
}

static enum lz_verdict before(struct thread *self, struct lz_call *call)
{
    if (self->phase == IN_CALL ||
        self->phase == IN_OWN_CALL) { /* it was interrupted, and no handler has run */
        lz_buffers_in(call, NULL, NULL);
        return LZ_CONTINUE;
    }
    self->phase = RUNNING;
    const enum treatment treatment = calls_treatment(call);
    if (treatment == UNSHARED)
        return LZ_CONTINUE;
    if (self->postponed_count != 0) {
        self->phase = BEFORE_CALL;
        postpone_release(self);
        return LZ_AGAIN;
    }
    if (stream->abandoned) {
        baton_give(self);
        return LZ_CONTINUE;
    }
    if (read_clock(self, call))
        return LZ_DONE;
    self->phase = treatment == SHARED ? IN_CALL : IN_OWN_CALL;
    if (treatment == MIRRORED) {
        tasks_before(self, call);
        if ((self->child_flags & CLONE_VM) != 0)
            has_threads = true;
    }
    uint64_t arguments[6];
    calls_arguments(call, arguments);
    struct writing writing = {.call = call};
    ring_begin(&writing.message, self, LZ_MESSAGE_CALL, call->number);
    ring_put(&writing.message, arguments, sizeof arguments);
    if (call->number != SYS_read && call->number != SYS_pread64) /* to save the commonest calls a walk */
        lz_buffers_in(call, put_input, &writing);
    ring_end(&writing.message, call->number == SYS_exit_group && self->pid == owner);
    if (has_threads && !keeps_baton(self, call))
        baton_give(self);
    return LZ_CONTINUE;
}

static void after(struct thread *self, struct lz_call *call)
{
    if (self->phase != IN_CALL && self->phase != IN_OWN_CALL)
        return;
    const bool is_signalled = lz_interrupted();
    const bool copies =
        call->number == SYS_sendfile || call->number == SYS_copy_file_range || call->number == SYS_splice;
    const int64_t result = call->number == SYS_rt_sigreturn ? 0 : call->result;
    struct message message;
    if (self->phase == IN_OWN_CALL)
        tasks_after(self, call);
    maps_note(self, call);
    baton_take(self);
    ring_begin(&message, self, LZ_MESSAGE_RESULT, call->number);
    message.header.flags = is_signalled ? LZ_RECORD_SIGNALLED : 0;
    ring_put(&message, &result, sizeof result);
    if (call->number != SYS_write && call->number != SYS_writev &&
        (self->phase == IN_CALL || (lz_call_flags(call->number) & LZ_STARTS_TASK) == 0))
        lz_buffers_out(call, put_output, &message);
    if (call->number == SYS_mmap && result >= 0)
        put_file(&message, call->arg[4], (int64_t)call->arg[5], (call->arg[1] + PAGE_SIZE - 1) & -PAGE_SIZE);
    if (copies && keeps_output && result > 0)
        put_copied(&message, call);
    ring_end(&message, false);
    self->phase = is_signalled ? AFTER_CALL : RUNNING;
}

static enum lz_verdict on_signal(struct thread *self, const struct signal_info *info, bool at_call)
{
    if (postpone_is_over(info)) {
        if (self->has_timer && (self->phase == RUNNING || self->phase == AFTER_CALL)) {
            self->phase = OVERDUE;
            while (self->postponed_count != 0)
                postpone_release(self);
        }
        return LZ_DONE;
    }
    const bool is_after = self->phase == AFTER_CALL && at_call;
    const bool is_at_call = is_after || self->phase == BEFORE_CALL || self->phase == IN_CALL;
    const bool may_wait = self->phase == IN_OWN_CALL || (self->phase != OVERDUE && !stream->abandoned);
    if (!is_at_call && may_wait && postpone(self, info))
        return LZ_DONE;
    if (!stream->abandoned) {
        baton_take(self);
        say(self, LZ_MESSAGE_SIGNAL,
            is_after     ? LZ_RECORD_SIGNALLED
            : is_at_call ? 0
                         : LZ_RECORD_ASTRAY,
            info, sizeof *info);
    }
    self->phase = self->phase == OVERDUE ? OVERDUE : RUNNING;
    return LZ_CONTINUE;
}

static uint64_t rdtsc(struct thread *self, uint64_t counter)
{
    if (!stream->abandoned)
        say(self, LZ_MESSAGE_RDTSC, 0, &counter, sizeof counter);
    return counter;
}

/* The parent of a vfork goes on before the new program starts, so a reader cannot wait for that start. */
void lead_exec(const char *program)
{
    (void)program;
    struct thread *self = lz_thread();
    if (reader != NULL || self->phase != IN_OWN_CALL)
        return;
    say(self, LZ_MESSAGE_EXEC, 0, NULL, 0);
    if (self->pid != owner)
        baton_give(self);
}

const struct side leading = {start, before, after, on_signal, rdtsc};
