#include "cli/follow/reader.h"

#include "cli/follow/divergence.h"
#include "cli/supervisor/liveness.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUERY_PERSONALITY 0xffffffffUL

bool ensemble_open(struct context *context, struct ensemble *ensemble)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof *ensemble->stream)
        return FAIL(context, NULL,
                    "the stream of calls takes %zu MiB; raise the limit on the size of a file (ulimit -f)",
                    (sizeof *ensemble->stream >> 20) + 1);
    /* A standard descriptor that the caller has closed must not become the stream. */
    const int fd = memfd_create("lzbox-stream", MFD_CLOEXEC);
    ensemble->stream_fd = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (ensemble->stream_fd < 0 || close(fd) != 0 ||
        ftruncate(ensemble->stream_fd, sizeof *ensemble->stream) != 0 ||
        (ensemble->stream = mmap(NULL, sizeof *ensemble->stream, PROT_READ | PROT_WRITE, MAP_SHARED,
                                 ensemble->stream_fd, 0)) == MAP_FAILED)
        return FAIL(context, NULL, "cannot make the stream of calls: %s", strerror(errno));
    return true;
}

const char *ensemble_plugin(struct context *context, const struct ensemble *ensemble, const char *settings)
{
    return format(context, "follow,shared=/dev/fd/%d%s", ensemble->stream_fd, settings);
}

bool fix_addresses(struct context *context)
{
    return personality((unsigned long)personality(QUERY_PERSONALITY) | ADDR_NO_RANDOMIZE) >= 0 ||
           FAIL(context, NULL, "cannot turn ASLR off, which a recording needs: %s", strerror(errno));
}

/* Only the rules and the choice of backend carry over. Reports and other plugins would touch the outside. */
static struct options options_for(struct context *context, const struct ensemble *ensemble, uint32_t index,
                                  char *const *command)
{
    const struct options *given = ensemble->options;
    struct options options = {
        .profiles = given->profiles,
        .entries = given->entries,
        .command = command,
        .permissive = given->permissive,
        .quiet = given->quiet,
        .no_mpk = given->no_mpk,
        .rewrite_off = given->rewrite_off,
        .gadgets = given->gadgets,
    };
    const char *settings = format(context, ",reader=%u%s", index, given->replay != NULL ? ",output=1" : "");
    APPEND(context, &options.plugins, ensemble_plugin(context, ensemble, settings));
    return options;
}

static void reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void keep_only_output(const struct ensemble *ensemble)
{
    close_range(STDERR_FILENO + 1, (unsigned)ensemble->stream_fd - 1, 0);
    closefrom(ensemble->stream_fd + 1);
    /* The number stays taken until the program starts, so that no file of the command's gets it. */
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing > STDIN_FILENO) {
        dup3(nothing, STDIN_FILENO, O_CLOEXEC);
        close(nothing);
    }
}

bool reader_start(struct context *context, const struct ensemble *ensemble, uint32_t index,
                  const char *folder, struct reader *reader)
{
    reader->shared = &ensemble->stream->readers[index];
    const pid_t child = fork();
    if (child != 0) {
        reader->group = child > 0 ? child : 0;
        return child > 0 || FAIL(context, NULL, "cannot start %s: %s", reader->name, strerror(errno));
    }
    setsid();
    reset_signals();
    keep_only_output(ensemble);
    struct options options = options_for(context, ensemble, index, reader->command);
    options.folder = folder;
    const int status = ensemble->run(context, &options, ensemble->environment);
    if (context->error != NULL)
        report_error(context);
    _exit(status);
}

/* The first process is left a zombie until reader_end, so that its pid keeps naming the group. */
static void look_at_first(struct reader *reader)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)reader->group, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
        return;
    reader->has_ended = true;
    reader->status = info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : info.si_status;
}

const char *reader_ending(struct context *context, const struct reader *reader)
{
    const int number = WTERMSIG(reader->status);
    if (WIFEXITED(reader->status))
        return format(context, "ended early, with status %d", WEXITSTATUS(reader->status));
    return sigabbrev_np(number) != NULL
               ? format(context, "crashed: it was killed by SIG%s", sigabbrev_np(number))
               : format(context, "crashed: it was killed by signal %d", number);
}

/* Returns the reader's process that the next record is for, or 0 if there is none or it is unknown. */
static pid_t process_in_turn(struct lz_stream *stream, const struct reader *reader, uint64_t cursor)
{
    if (cursor >= stream->head)
        return 0;
    const int32_t leader = lz_record_at(stream, cursor)->pid;
    const struct lz_pair *pair = &reader->shared->pairs[(uint32_t)leader % LZ_PAIRS];
    return cursor == 0 ? reader->group : pair->leader == leader ? pair->own : 0;
}

/* Deaths are tested first, since a process may take its last record, or report, just before it ends. */
const char *reader_trouble(struct context *context, const struct ensemble *ensemble, struct reader *reader)
{
    const uint64_t cursor = reader->shared->cursor;
    const pid_t awaited = process_in_turn(ensemble->stream, reader, cursor);
    const bool is_gone = awaited > 0 && process_has_ended(awaited);
    look_at_first(reader);
    if (reader->shared->state == LZ_DIVERGED)
        return divergence_text(context, &reader->shared->divergence, ensemble->options->replay != NULL);
    if (cursor < ensemble->stream->head &&
        (lz_record_at(ensemble->stream, cursor)->flags & LZ_RECORD_ASTRAY) != 0)
        return format(context, "cannot go on: process %d handled a signal between two system calls",
                      lz_record_at(ensemble->stream, cursor)->pid);
    if (!is_gone || cursor != reader->shared->cursor || reader->shared->state != LZ_FOLLOWING)
        return NULL;
    return awaited == reader->group
               ? reader_ending(context, reader)
               : format(context, "crashed: its counterpart of process %d has ended early",
                        lz_record_at(ensemble->stream, cursor)->pid);
}

/* The first kill is for a process that has not reached its setsid yet. */
void reader_end(struct reader *reader)
{
    if (reader->group == 0)
        return;
    kill(reader->group, SIGKILL);
    kill(-reader->group, SIGKILL);
    waitpid(reader->group, NULL, 0);
    reader->group = 0;
}
