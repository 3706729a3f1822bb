#include "cli/follow/conductor.h"

#include "cli/supervisor/liveness.h"
#include "cli/supervisor/supervisor.h"
#include "runtime/page.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TICK_MS 10
#define BLOCK_SIZE (1U << 20)

/* A follower has stalled if it takes no record for this long, plus SLOWDOWN times what the leader needed. */
#define STALL_MS 5000
#define SLOWDOWN 20
#define START_MS 1000 /* stands for what the leader needed to start a program, which it cannot measure */
/* While it holds up the leader, it must take a STRIDE in each CROWDED_MS. */
#define CROWDED (LZ_RING_SIZE / 4 * 3)
#define STRIDE (1U << 20)
#define CROWDED_MS 1000
/* A leader that dies of the same signal as its follower is given this long to do so. */
#define TICKS_TO_DIE 20

static uint32_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)(now.tv_sec * 1000 + now.tv_nsec / 1000000);
}

static void say(struct context *context)
{
    report_error(context);
    context->error = NULL;
}

static void stop_recording(struct context *context, struct conductor *conductor)
{
    set_error(context, NULL, "cannot write the recording to %s: %s", conductor->ensemble->options->record,
              strerror(errno));
    say(context);
    conductor->recorder.fd = -1;
}

/* A block is one piece of the ring, so it ends with the record that reaches the ring's end. */
static void record(struct context *context, struct conductor *conductor)
{
    struct lz_stream *stream = conductor->ensemble->stream;
    for (const uint64_t head = stream->head; conductor->recorder.fd >= 0 && conductor->recorded < head;) {
        const uint64_t start = conductor->recorded;
        uint64_t end = start;
        while (end < head && end - start < BLOCK_SIZE && end / LZ_RING_SIZE == start / LZ_RING_SIZE) {
            const uint32_t size =
                lz_record_at(stream, end)->size; /* under --no-mpk it may be the program's */
            end += size != 0 && size <= LZ_RECORD_MAX ? lz_record_stride(size) : LZ_RECORD_MAX;
        }
        if (!recorder_add(&conductor->recorder, BLOCK_RECORDS, lz_record_at(stream, start), end - start))
            stop_recording(context, conductor);
        conductor->recorded = end;
    }
}

static const char *stall_of(struct context *context, struct lz_stream *stream, struct follower *follower)
{
    const uint64_t cursor = follower->reader.shared->cursor;
    const uint64_t lag = stream->head - cursor;
    const uint32_t now = stream->now_ms;
    if (lag == 0 || cursor != follower->last_step.cursor)
        follower->last_step = (struct mark){cursor, now};
    if (lag == 0 || cursor - follower->last_stride.cursor >= STRIDE)
        follower->last_stride = (struct mark){cursor, now};
    if (lag >= CROWDED && now - follower->last_stride.since_ms >= CROWDED_MS)
        return format(context, "stalled: it is %u MiB of calls behind the leader", (uint32_t)(lag >> 20));
    const uint32_t waited = now - follower->last_step.since_ms;
    const struct lz_record *next = lz_record_at(stream, cursor);
    if (lag != 0 && waited >= STALL_MS + (uint64_t)SLOWDOWN *
                                             (next->message == LZ_MESSAGE_START ? START_MS : next->ran_ms))
        return format(context, "stalled: it has not made the leader's next call for %u seconds",
                      waited / 1000);
    return NULL;
}

static void watch(struct context *context, const struct conductor *conductor, struct follower *follower)
{
    struct reader *reader = &follower->reader;
    const char *trouble = reader_trouble(context, conductor->ensemble, reader);
    if (trouble == NULL && reader->has_ended && WIFSIGNALED(reader->status) &&
        ++follower->ticks_dead == TICKS_TO_DIE && !process_has_ended(conductor->leader))
        trouble = reader_ending(context, reader);
    if (trouble == NULL)
        trouble = stall_of(context, conductor->ensemble->stream, follower);
    if (trouble == NULL)
        return;
    reader_end(reader);
    set_error(context, NULL, "%s %s", reader->name, trouble);
    say(context);
}

/* Spares the leader the making of the ring's pages. A short run needs few, so it stays ahead by doubling. */
static void prepare_pages(struct conductor *conductor)
{
    struct lz_stream *stream = conductor->ensemble->stream;
    const uint64_t wanted = 2 * stream->head + STRIDE;
    for (; conductor->prepared < lesser(wanted, LZ_RING_SIZE); conductor->prepared += PAGE)
        (void)*(volatile uint8_t *)&stream->ring[conductor->prepared];
}

/* Returns true if every reader that is left has all that the leader has written. */
static bool tick(struct conductor *conductor)
{
    struct context context = {0};
    struct lz_stream *stream = conductor->ensemble->stream;
    if (conductor->leader == 0 && stream->head != 0)
        conductor->leader = lz_record_at(stream, 0)->pid;
    record(&context, conductor);
    uint64_t tail = conductor->recorder.fd >= 0 ? conductor->recorded : UINT64_MAX;
    stream->now_ms = now_ms();
    for (struct follower *each = conductor->followers;
         each < conductor->followers + conductor->follower_count; each++) {
        if (each->reader.group != 0)
            watch(&context, conductor, each);
        if (each->reader.group != 0 && each->reader.shared->cursor < tail)
            tail = each->reader.shared->cursor;
    }
    if (tail == UINT64_MAX)
        stream->abandoned = true;
    else
        stream->tail = tail;
    syscall(SYS_futex, &stream->now_ms, FUTEX_WAKE, INT32_MAX, NULL);
    prepare_pages(conductor);
    context_free(&context);
    return tail >= stream->head;
}

/* The other end of a pipe must see it closed when the leader closes it. */
static void close_others(int channel, const struct conductor *conductor)
{
    const int kept[] = {channel, conductor->ensemble->stream_fd, conductor->recorder.fd};
    int last = STDERR_FILENO;
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        last = kept[i] > last ? kept[i] : last;
    closefrom(last + 1);
    for (int fd = 0; fd < last; fd++)
        if (fd != STDERR_FILENO && fd != kept[0] && fd != kept[1] && fd != kept[2])
            close(fd);
    for (int fd = 0; (fd = open("/dev/null", O_RDWR)) >= 0;)
        if (fd > STDERR_FILENO && close(fd) == 0)
            break;
}

static _Noreturn void conduct(struct context *context, struct conductor *conductor, int channel)
{
    const struct ensemble *ensemble = conductor->ensemble;
    setsid();
    prctl(PR_SET_NAME, "lzbox-conductor", 0L, 0L, 0L);
    /* Neither this process nor a follower is to take the processor from the leader each time that it wakes.
     */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    signal(SIGCHLD, SIG_DFL);
    close_others(channel, conductor);
    ensemble->stream->conductor = getpid();
    for (uint32_t i = 0; i < conductor->follower_count; i++) {
        struct follower *follower = &conductor->followers[i];
        follower->last_step.since_ms = follower->last_stride.since_ms = now_ms();
        if (!reader_start(context, ensemble, i, NULL, &follower->reader))
            say(context);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct pollfd leader = {channel, POLLIN, 0};
    do
        tick(conductor);
    while (poll(&leader, 1, ensemble->stream->abandoned ? -1 : TICK_MS) <= 0);
    int32_t status = 0;
    const bool has_status = recv(channel, &status, sizeof status, 0) == sizeof status;
    while (!tick(conductor))
        poll(NULL, 0, 1);
    for (size_t i = 0; i < conductor->follower_count; i++)
        reader_end(&conductor->followers[i].reader);
    if (has_status && conductor->recorder.fd >= 0 &&
        !recorder_add(&conductor->recorder, BLOCK_END, &status, sizeof status))
        stop_recording(context, conductor);
    if (conductor->recorder.fd >= 0 && close(conductor->recorder.fd) == 0)
        send(channel, "", 1, MSG_NOSIGNAL);
    _exit(0);
}

int conductor_start(struct context *context, struct conductor *conductor)
{
    int ends[2] = {-1, -1};
    struct lz_stream *stream = conductor->ensemble->stream;
    stream->now_ms = now_ms();
    const pid_t child =
        hold_stderr() && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child == 0)
        conduct(context, conductor, ends[1]);
    if (child < 0) {
        set_error(context, NULL, "cannot start the conductor: %s", strerror(errno));
        return -1;
    }
    stream->conductor = child;
    close(ends[1]);
    if (conductor->recorder.fd >= 0)
        close(conductor->recorder.fd);
    return ends[0];
}
