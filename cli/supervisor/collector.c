#include "cli/supervisor/collector.h"

#include "cli/supervisor/audit.h"
#include "cli/supervisor/trace_drain.h"
#include "runtime/page.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define TRACE_DELAY_NS 20000000
#define IDLE_ROUNDS 25 /* between looks for threads that were killed */

static bool open_rendezvous(struct collector *collector)
{
    struct rendezvous *rendezvous = &collector->rendezvous;
    uint64_t number = 0;
    if (getrandom(rendezvous, sizeof *rendezvous, 0) != sizeof *rendezvous ||
        getrandom(&number, sizeof number, 0) != sizeof number)
        return false;
    const size_t length =
        (size_t)snprintf(rendezvous->name, sizeof rendezvous->name, RENDEZVOUS_PREFIX "%016" PRIx64, number);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, rendezvous->name, length);
    collector->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return collector->socket >= 0 &&
           bind(collector->socket, (const struct sockaddr *)&address,
                (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) == 0;
}

static bool make_ring(struct collector *collector)
{
    collector->file = memfd_create("lzbox-reports", MFD_CLOEXEC);
    if (collector->file < 0 || ftruncate(collector->file, (off_t)page_up(sizeof(struct ring))) != 0)
        return false;
    collector->ring = mmap(NULL, sizeof(struct ring), PROT_READ | PROT_WRITE, MAP_SHARED, collector->file, 0);
    return collector->ring != MAP_FAILED;
}

/* This takes the place of glibc's list, which stays empty in this program. */
static bool mark_at_death(struct collector *collector)
{
    collector->ring->supervisor = (uint32_t)gettid();
    collector->robust_entry.next = &collector->robust_head.list;
    collector->robust_head = (struct robust_list_head){
        .list.next = &collector->robust_entry,
        .futex_offset = (long)((uintptr_t)&collector->ring->supervisor - (uintptr_t)&collector->robust_entry),
    };
    return syscall(SYS_set_robust_list, &collector->robust_head, sizeof collector->robust_head) == 0;
}

bool collector_open(struct context *context, struct reports reports, struct collector *collector)
{
    *collector = (struct collector){.reports = reports, .lock = PTHREAD_MUTEX_INITIALIZER};
    return (open_rendezvous(collector) && make_ring(collector) && mark_at_death(collector)) ||
           FAIL(context, NULL, "cannot set up the reports: %s", strerror(errno));
}

/* Any process on the machine can knock, so the time taken must not tell how much of the secret was right. */
static bool is_knock(const struct rendezvous *rendezvous, const uint8_t *bytes)
{
    uint8_t difference = 0;
    for (size_t i = 0; i < sizeof rendezvous->knock; i++)
        difference |= rendezvous->knock[i] ^ bytes[i];
    return difference == 0;
}

void collector_answer(const struct collector *collector)
{
    uint8_t bytes[sizeof collector->rendezvous.knock];
    struct sockaddr_un sender;
    socklen_t length = sizeof sender;
    if (recvfrom(collector->socket, bytes, sizeof bytes, 0, (struct sockaddr *)&sender, &length) !=
            sizeof bytes ||
        !is_knock(&collector->rendezvous, bytes))
        return;
    const struct cmsghdr rights = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    _Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(int))] = {0};
    memcpy(control, &rights, sizeof rights);
    memcpy(control + CMSG_LEN(0), &collector->file, sizeof(int));
    memcpy(bytes, collector->rendezvous.answer, sizeof bytes);
    /* A monitor that gets no answer knocks again. */
    sendmsg(collector->socket,
            &(struct msghdr){&sender, length, &(struct iovec){bytes, sizeof bytes}, 1, control,
                             sizeof control, 0},
            0);
}

/* Under --no-mpk the program can write the ring, and this process is outside the sandbox: trust no field. */
static bool copy_record(struct record *copy, const struct record *shared)
{
    memcpy(copy, shared, sizeof *copy);
    if (copy->length >= sizeof copy->target || (uint32_t)copy->op >= OP_COUNT ||
        (uint32_t)copy->outcome > OUTCOME_KILLED)
        return false;
    copy->target[copy->length] = copy->rule[sizeof copy->rule - 1] = copy->program[sizeof copy->program - 1] =
        '\0';
    return true;
}

static void pass_on(const struct reports *reports, const struct record *shared)
{
    struct record record;
    if (!copy_record(&record, shared))
        return;
    if (reports->learner != NULL)
        learn_note(reports->learner, &record);
    if (reports->audit >= 0 && !audit_write(reports->audit, &record)) {
        fprintf(stderr, "lzbox: cannot write the audit: %s\n", strerror(errno));
        _exit(EXIT_UNUSABLE);
    }
}

/* Death is tested first: after that the turn cannot change. */
static void take_back_if_abandoned(struct slot *slot)
{
    const int32_t writer = slot->writer;
    if (writer > 0 && kill(writer, 0) != 0 && errno == ESRCH && slot->turn % 2 == 0)
        slot->writer = 0;
}

void collector_drain(struct collector *collector)
{
    for (struct slot *slot = collector->ring->slots; slot < collector->ring->slots + RING_SLOTS; slot++) {
        if (slot->turn % 2 == 0) {
            take_back_if_abandoned(slot);
            continue;
        }
        pass_on(&collector->reports, &slot->record);
        slot->turn++;
        slot->writer = 0;
        syscall(SYS_futex, &slot->turn, FUTEX_WAKE, INT32_MAX, NULL);
    }
}

static void take_traced(void *trace, const struct trace_record *record)
{
    trace_take(trace, record);
}

void collector_settle_trace(struct collector *collector)
{
    struct trace *trace = collector->reports.trace;
    trace_find_dead(trace);
    trace_drain(&collector->ring->trace, true, take_traced, trace);
    trace_end_dead(trace);
    trace_flush(trace);
}

void collector_reaped(struct collector *collector, pid_t pid, int status)
{
    struct trace *trace = collector->reports.trace;
    if (trace == NULL)
        return;
    pthread_mutex_lock(&collector->lock);
    trace_drain(&collector->ring->trace, true, take_traced, trace);
    trace_reaped(trace, pid, status);
    pthread_mutex_unlock(&collector->lock);
}

/* A round that finds nothing complete may be held up by a writer that was stopped or killed. */
static void follow_trace(struct collector *collector)
{
    struct trace_ring *ring = &collector->ring->trace;
    struct trace *trace = collector->reports.trace;
    const bool moved = trace_drain(ring, false, take_traced, trace);
    if (!moved && (ring->tail != ring->head || ++collector->idle_rounds % IDLE_ROUNDS == 0))
        collector_settle_trace(collector);
    trace_flush(trace);
}

/* The wait has an end, because a writer can be killed before it rings, and the tracer rings only now and
 * then. */
static _Noreturn void *read_ring(void *argument)
{
    struct collector *collector = argument;
    const bool tracing = collector->reports.trace != NULL;
    const struct timespec patience = {.tv_sec = !tracing, .tv_nsec = tracing ? TRACE_DELAY_NS : 0};
    for (;;) {
        const uint32_t bell = collector->ring->bell;
        pthread_mutex_lock(&collector->lock);
        collector_drain(collector);
        if (tracing)
            follow_trace(collector);
        pthread_mutex_unlock(&collector->lock);
        syscall(SYS_futex, &collector->ring->bell, FUTEX_WAIT, bell, &patience);
    }
}

bool collector_start(struct context *context, struct collector *collector)
{
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, read_ring, collector);
    return error == 0 || FAIL(context, NULL, "cannot set up the reports: %s", strerror(error));
}
