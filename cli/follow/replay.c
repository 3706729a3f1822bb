#include "cli/follow/replay.h"

#include "cli/follow/recording.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_NS 2000000

struct feeder {
    struct recording recording;
    const uint8_t *next; /* what is left of the current block */
    size_t left;
};

/* Fills the ring as far as the replay has made room. Returns false once the recording is used up. */
static bool feed(struct feeder *feeder, struct lz_stream *stream)
{
    while (stream->head + LZ_RECORD_MAX - stream->readers[0].cursor <= LZ_RING_SIZE) {
        struct lz_record record;
        if (feeder->left < sizeof record) {
            if ((feeder->next = recording_take(&feeder->recording, &feeder->left)) == NULL)
                return false;
            continue;
        }
        memcpy(&record, feeder->next, sizeof record);
        const uint64_t stride = lz_record_stride(record.size);
        if (stride < sizeof record || stride > LZ_RECORD_MAX || stride > feeder->left)
            return false; /* the file has been changed since its check */
        memcpy(lz_record_at(stream, stream->head), feeder->next, stride);
        stream->head += stride;
        feeder->next += stride;
        feeder->left -= stride;
    }
    return true;
}

static int end_as(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, WTERMSIG(status));
    prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(WTERMSIG(status));
    return EXIT_UNUSABLE;
}

/* The replay is in a session of its own, so the signals that end this process must be made to end it too. */
static int conduct(struct context *context, const struct ensemble *ensemble, struct reader *reader,
                   struct feeder *feeder, const sigset_t *endings)
{
    for (;;) {
        const bool has_more = feed(feeder, ensemble->stream);
        if (!has_more && reader->shared->cursor == ensemble->stream->head)
            return feeder->recording.status;
        const char *trouble = reader_trouble(context, ensemble, reader);
        if (trouble != NULL && reader->shared->cursor == 0 && WIFEXITED(reader->status))
            return reader->status; /* it has said why it could not start */
        if (trouble != NULL && reader->has_ended && reader->status == SIGPIPE)
            return reader->status;
        if (trouble != NULL) {
            set_error(context, NULL, "the replay %s", trouble);
            return W_EXITCODE(EXIT_UNUSABLE, 0);
        }
        const int number = sigtimedwait(endings, NULL, &(struct timespec){.tv_nsec = TICK_NS});
        if (number > 0)
            return number;
    }
}

int replay(struct context *context, const struct options *options, sandbox_runner *run)
{
    struct feeder feeder = {0};
    struct ensemble ensemble = {options, .run = run};
    if (!recording_open(context, options->replay, &feeder.recording) || !fix_addresses(context) ||
        !ensemble_open(context, &ensemble))
        return EXIT_UNUSABLE;
    const struct recorded_command *recorded = &feeder.recording.command;
    const bool is_given = *options->command != NULL;
    struct reader reader = {"the replay", .command = is_given ? options->command : recorded->arguments};
    ensemble.environment = recorded->environment;
    ensemble.stream->conductor = getpid();
    sigset_t endings;
    sigemptyset(&endings);
    for (const int *number = (const int[]){SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0}; *number != 0; number++)
        sigaddset(&endings, *number);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    signal(SIGCHLD, SIG_DFL);
    if (!reader_start(context, &ensemble, 0, is_given ? NULL : recorded->folder, &reader))
        return EXIT_UNUSABLE;
    const int status = conduct(context, &ensemble, &reader, &feeder, &endings);
    reader_end(&reader);
    return end_as(status);
}
