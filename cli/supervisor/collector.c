#include "cli/supervisor/collector.h"

#include "cli/supervisor/liveness.h"
#include "cli/supervisor/outlet.h"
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

bool collector_open(struct supervision *supervision, bool has_ring, struct collector *collector)
{
    *collector = (struct collector){supervision, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct rendezvous *rendezvous = &supervision->rendezvous;
    uint64_t number = 0;
    if (getrandom(rendezvous, sizeof *rendezvous, 0) != sizeof *rendezvous ||
        getrandom(&number, sizeof number, 0) != sizeof number)
        return false;
    rendezvous->has_ring = has_ring;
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

static const char *limit_advice(int error)
{
    switch (error) {
    case EFBIG:
        return "; raise the limit on the size of a file (ulimit -f)";
    case EMFILE:
        return "; raise the limit on open files (ulimit -n)";
    case ENOMEM:
    case EAGAIN:
        return "; raise the limit on data, address space or processes (ulimit -d, -v, -u)";
    default:
        return "";
    }
}

bool collector_failed(struct context *context)
{
    return context->error == NULL &&
           FAIL(context, NULL, "cannot start the supervisor: %s%s", strerror(errno), limit_advice(errno));
}

/* The other end of a pipe must see it closed when the program closes it. */
void collector_close_inherited(const struct collector *collector)
{
    const inherited_list *inherited = &collector->supervision->inherited;
    for (size_t i = 0; i < inherited->count; i++)
        if (inherited->items[i].fd != STDERR_FILENO)
            close(inherited->items[i].fd);
}

/* Any process on the machine can knock, so the time taken must not tell how much of the secret was right. */
static bool is_knock(const struct rendezvous *rendezvous, const uint8_t *bytes)
{
    uint8_t difference = 0;
    for (size_t i = 0; i < sizeof rendezvous->knock; i++)
        difference |= rendezvous->knock[i] ^ bytes[i];
    return difference == 0;
}

/* The index is 0 for the ring, and else counts the shared files. */
static void hand_out_file(const struct collector *collector, size_t index, struct sockaddr_un *sender,
                          socklen_t length)
{
    if (index > collector->supervision->shared_files.count)
        return;
    const int file = index == 0 ? collector->file : collector->supervision->shared_files.items[index - 1];
    struct rendezvous *rendezvous = &collector->supervision->rendezvous;
    const struct cmsghdr rights = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    _Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(int))] = {0};
    memcpy(control, &rights, sizeof rights);
    memcpy(control + CMSG_LEN(0), &file, sizeof file);
    /* A monitor that gets no answer knocks again. */
    sendmsg(collector->socket,
            &(struct msghdr){sender, length, &(struct iovec){rendezvous->answer, sizeof rendezvous->answer},
                             1, control, sizeof control, 0},
            0);
}

bool collector_answer(const struct collector *collector)
{
    const struct rendezvous *rendezvous = &collector->supervision->rendezvous;
    uint8_t bytes[sizeof rendezvous->knock + sizeof(struct record)];
    struct sockaddr_un sender;
    socklen_t length = sizeof sender;
    const ssize_t size =
        recvfrom(collector->socket, bytes, sizeof bytes, 0, (struct sockaddr *)&sender, &length);
    if (size <= (ssize_t)sizeof rendezvous->knock || !is_knock(rendezvous, bytes))
        return size >= 0;
    if (rendezvous->has_ring) {
        hand_out_file(collector, bytes[sizeof rendezvous->knock], &sender, length);
        return true;
    }
    const int8_t answer =
        (int8_t)reports_take(&collector->supervision->reports, bytes + sizeof rendezvous->knock,
                             (size_t)size - sizeof rendezvous->knock);
    sendto(collector->socket, &answer, sizeof answer, 0, (const struct sockaddr *)&sender, length);
    return true;
}

/* Death is tested first: after that the turn cannot change. */
static void take_back_abandoned(struct ring *ring)
{
    for (struct slot *slot = ring->slots; slot < ring->slots + RING_SLOTS; slot++) {
        int32_t writer = slot->writer;
        if (writer > 0 && thread_has_ended(writer) && slot->turn % 2 == 0)
            atomic_compare_exchange_strong(&slot->writer, &writer, 0);
    }
}

static int64_t answer_request(struct supervision *supervision, struct slot *slot)
{
    _Alignas(max_align_t) uint8_t bytes[REQUEST_SIZE];
    const uint32_t kind = *(volatile uint32_t *)&slot->kind;
    const size_t size = lesser(*(volatile uint32_t *)&slot->size, sizeof bytes);
    memcpy(bytes, slot->bytes, size);
    if (kind == REQUEST_RECORD)
        return reports_take(&supervision->reports, bytes, size);
    for (size_t i = 0; i < supervision->services.count; i++) {
        const struct service *service = &supervision->services.items[i];
        if (service->answer != NULL && service->kind == kind) {
            const int64_t answer = service->answer(service->state, bytes, size);
            memcpy(slot->bytes, bytes, size);
            return answer;
        }
    }
    return -ENOSYS;
}

void collector_drain(struct collector *collector)
{
    struct ring *ring = collector->ring;
    bool idle = true;
    for (struct slot *slot = ring->slots; slot < ring->slots + RING_SLOTS; slot++) {
        if (slot->turn % 2 == 0)
            continue;
        idle = false;
        slot->answer = answer_request(collector->supervision, slot);
        slot->turn++;
        syscall(SYS_futex, &slot->turn, FUTEX_WAKE, INT32_MAX, NULL);
    }
    if (idle) {
        take_back_abandoned(ring);
        reports_retry(&collector->supervision->reports);
    }
}

static void take_traced(void *trace, const struct trace_record *record)
{
    trace_take(trace, record);
}

void collector_settle_trace(struct collector *collector)
{
    struct trace *trace = collector->supervision->reports.trace;
    trace_find_dead(trace);
    trace_drain(&collector->ring->trace, true, take_traced, trace);
    trace_end_dead(trace);
    trace_flush(trace);
}

void collector_reaped(struct collector *collector, pid_t pid, int status)
{
    struct trace *trace = collector->supervision->reports.trace;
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
    struct trace *trace = collector->supervision->reports.trace;
    const bool moved = trace_drain(ring, false, take_traced, trace);
    if (!moved && (ring->tail != ring->head || ++collector->idle_rounds % IDLE_ROUNDS == 0))
        collector_settle_trace(collector);
    trace_show_unfinished(trace);
    trace_flush(trace);
}

/* The wait has an end, because a writer can be killed before it rings, and the tracer rings only now and
 * then. */
static _Noreturn void *read_ring(void *argument)
{
    struct collector *collector = argument;
    const bool tracing = collector->supervision->reports.trace != NULL;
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
    struct supervision *supervision = collector->supervision;
    const bool has_ring = supervision->rendezvous.has_ring;
    if (has_ring && !(make_ring(collector) && mark_at_death(collector)))
        return collector_failed(context);
    for (size_t i = 0; i < supervision->services.count; i++) {
        const struct service *service = &supervision->services.items[i];
        if (service->start != NULL &&
            !service->start(context, service->state, collector->ring, &supervision->reports))
            return false;
    }
    pthread_t thread;
    errno = has_ring ? pthread_create(&thread, NULL, read_ring, collector) : 0;
    return errno == 0 || collector_failed(context);
}

void collector_finish(struct collector *collector)
{
    struct supervision *supervision = collector->supervision;
    pthread_mutex_lock(&collector->lock);
    if (collector->ring != NULL)
        collector_drain(collector);
    for (size_t i = 0; i < supervision->services.count; i++)
        if (supervision->services.items[i].finish != NULL)
            supervision->services.items[i].finish(supervision->services.items[i].state);
    reports_retry(&supervision->reports);
    pthread_mutex_lock(&supervision->reports.lock);
    outlet_flush();
}
