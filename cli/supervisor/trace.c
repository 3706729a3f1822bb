#include "cli/supervisor/trace.h"

#include "cli/supervisor/trace_line.h"
#include "cli/supervisor/trace_names.h"
#include "cli/supervisor/trace_summary.h"
#include "runtime/page.h"
#include "runtime/string.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BUCKETS 1024
#define LOOK_EVERY_NS 100000000
#define LOOKS_UNTIL_SHOWN 5
#define TEXT_MAX (256 << 10) /* before it is written */

struct thread {
    struct thread *next;
    int32_t pid, tid;
    bool in_call;
    bool dead;      /* the kernel no longer knows it, but its last records may still be in the ring */
    uint64_t looks; /* how often trace_show_unfinished has found it in this call */
    uint64_t entered_at;
    char label[16];
    struct traced_call call;
};

struct trace {
    int fd;
    bool lines;
    FILE *out; /* in memory, and whole lines whenever it is written */
    char *text;
    size_t size;
    struct summary *summary; /* or NULL */
    int64_t looked_at;       /* for unfinished calls, in nanoseconds */
    struct thread *threads[BUCKETS];
};

static void *or_exit(void *memory)
{
    if (memory == NULL) {
        fputs("lzbox: out of memory for the trace\n", stderr);
        _exit(EXIT_UNUSABLE);
    }
    return memory;
}

struct trace *trace_open(struct context *context, int fd, bool lines, bool summary)
{
    struct trace *trace = allocate(context, sizeof *trace);
    trace->fd = fd;
    trace->lines = lines;
    trace->summary = summary ? allocate(context, sizeof *trace->summary) : NULL;
    trace->out = or_exit(open_memstream(&trace->text, &trace->size));
    __fsetlocking(trace->out, FSETLOCKING_BYCALLER);
    return trace;
}

static void clear_call(struct thread *thread)
{
    thread->in_call = false;
    thread->call.memory.count = 0;
}

/* Returns the link that points to the thread, or the null link at the end of its bucket. */
static struct thread **link_to(struct trace *trace, int32_t tid)
{
    struct thread **link = &trace->threads[(uint32_t)tid % BUCKETS];
    while (*link != NULL && (*link)->tid != tid)
        link = &(*link)->next;
    return link;
}

static struct thread *thread_of(struct trace *trace, const struct trace_record *record)
{
    struct thread **link = link_to(trace, record->tid);
    struct thread *thread = *link;
    if (thread == NULL) {
        thread = or_exit(calloc(1, sizeof *thread));
        thread->tid = record->tid;
        snprintf(thread->label, sizeof thread->label, "%-5d ", record->tid);
        *link = thread;
    }
    thread->pid = record->pid;
    thread->dead = false;
    return thread;
}

/* `time` is 0 if it is not known when the call ended. */
static void end_call(struct trace *trace, struct thread *thread, const int64_t *result, uint64_t time)
{
    if (thread->in_call && trace->lines) {
        fputs(thread->label, trace->out);
        trace_put_call(trace->out, &thread->call, result);
    }
    if (thread->in_call && trace->summary != NULL)
        summary_add(trace->summary, thread->call.number,
                    result != NULL && *result < 0 && *result >= -ERRNO_MAX,
                    time - lesser(time, thread->entered_at));
    clear_call(thread);
}

static void forget(struct trace *trace, struct thread **link)
{
    struct thread *thread = *link;
    end_call(trace, thread, NULL, 0);
    *link = thread->next;
    free(thread->call.memory.pieces);
    free(thread);
}

/* Forgets the threads of `pid`, or if that is 0, those that are marked as dead. */
static void end_threads(struct trace *trace, pid_t pid)
{
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct thread **link = &trace->threads[i]; *link != NULL;)
            if (pid != 0 ? (*link)->pid == pid : (*link)->dead)
                forget(trace, link);
            else
                link = &(*link)->next;
}

/* Any thread of the process may have made the call, and the others are gone. */
static void end_exec(struct trace *trace, const struct trace_record *record)
{
    static const int64_t success = 0;
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct thread *thread = trace->threads[i]; thread != NULL; thread = thread->next)
            if (thread->pid == record->pid && thread->in_call &&
                (thread->call.number == SYS_execve || thread->call.number == SYS_execveat))
                end_call(trace, thread, &success, record->time);
    end_threads(trace, record->pid);
}

static void begin_call(struct trace *trace, struct thread *thread, const struct trace_record *record)
{
    if (thread->in_call) /* an earlier thread with this id was killed */
        end_call(trace, thread, NULL, 0);
    thread->in_call = true;
    thread->looks = 0;
    thread->entered_at = record->time;
    thread->call.number = record->value;
    memcpy(thread->call.arg, record->arg, sizeof record->arg);
}

/* Other threads that are marked as dead must stay: their last records may still be in the ring. */
static void end_thread(struct trace *trace, const struct trace_record *record)
{
    struct thread **link = link_to(trace, record->tid);
    if (*link != NULL)
        forget(trace, link);
    if (record->kind == TRACE_EXITED && record->pid != 0)
        end_threads(trace, record->pid);
    if (trace->lines)
        fprintf(trace->out, "%-5d +++ exited with %u +++\n", record->tid, record->value & UINT8_MAX);
}

void trace_take(struct trace *trace, const struct trace_record *record)
{
    struct thread *thread = thread_of(trace, record);
    if (record->kind == TRACE_BYTES) {
        trace_memory_add(&thread->call.memory, record);
    } else if (record->kind == TRACE_ENTERED) {
        begin_call(trace, thread, record);
    } else if (record->kind == TRACE_LEFT) {
        end_call(trace, thread, &record->result, record->time);
        if (ftell(trace->out) > TEXT_MAX)
            trace_flush(trace);
    } else if (record->kind == TRACE_INTERRUPTED) {
        clear_call(thread);
    } else if (record->kind == TRACE_STARTED) {
        end_exec(trace, record);
    } else if (record->kind != TRACE_SIGNAL) {
        end_thread(trace, record);
    } else if (trace->lines) {
        fputs(thread->label, trace->out);
        trace_put_delivery(trace->out, record);
    }
}

void trace_reaped(struct trace *trace, pid_t pid, int status)
{
    end_threads(trace, pid);
    if (!trace->lines || !WIFSIGNALED(status))
        return;
    fprintf(trace->out, "%-5d +++ killed by ", pid);
    trace_put_signal(trace->out, "SIG", WTERMSIG(status));
    fputs(" +++\n", trace->out);
}

static bool is_gone(const struct thread *thread)
{
    return thread->tid <= 0 || (kill(thread->tid, 0) != 0 && errno == ESRCH);
}

void trace_show_unfinished(struct trace *trace)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    const int64_t now = time.tv_sec * 1000000000 + time.tv_nsec;
    if (!trace->lines || now - trace->looked_at < LOOK_EVERY_NS)
        return;
    trace->looked_at = now;
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct thread *thread = trace->threads[i]; thread != NULL; thread = thread->next)
            if (thread->in_call && thread->looks++ == LOOKS_UNTIL_SHOWN && !is_gone(thread)) {
                fputs(thread->label, trace->out);
                trace_put_unfinished(trace->out, &thread->call);
            }
}

void trace_find_dead(struct trace *trace)
{
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct thread *thread = trace->threads[i]; thread != NULL; thread = thread->next)
            thread->dead = is_gone(thread);
}

void trace_end_dead(struct trace *trace)
{
    end_threads(trace, 0);
}

void trace_summarise(struct trace *trace)
{
    if (trace->summary != NULL)
        summary_put(trace->out, trace->summary);
}

/* The program writes to stderr too, and only a write of up to PIPE_BUF bytes stays in one piece. */
static size_t next_write(const struct trace *trace, size_t done)
{
    const size_t rest = trace->size - done;
    const char *last =
        trace->fd == STDERR_FILENO && rest > PIPE_BUF ? memrchr(trace->text + done, '\n', PIPE_BUF) : NULL;
    return last != NULL ? (size_t)(last - trace->text) + 1 - done : rest;
}

void trace_flush(struct trace *trace)
{
    if (fflush(trace->out) != 0)
        or_exit(NULL);
    for (size_t done = 0; done < trace->size;) {
        const ssize_t count = write(trace->fd, trace->text + done, next_write(trace, done));
        if (count > 0) {
            done += (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){trace->fd, POLLOUT, 0}, 1, -1);
        } else if (trace->fd == STDERR_FILENO) {
            break; /* its reader has gone, or the caller has while daemons remain */
        } else {
            fprintf(stderr, "lzbox: cannot write the trace: %s\n", strerror(errno));
            _exit(EXIT_UNUSABLE);
        }
    }
    rewind(trace->out);
}
