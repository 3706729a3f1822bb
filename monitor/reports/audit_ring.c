/* Fetches the ring from the supervisor, and posts records in it. */
#include "monitor/reports/audit_ring.h"

#include "gate/call.h"
#include "monitor/core/file_limit.h"
#include "monitor/core/pin.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#define PATIENCE_NS 20000000L /* between looks at whether the supervisor lives */

static struct ring *ring;

static bool connect_to_supervisor(int32_t fd)
{
    const struct timeval patience = {.tv_sec = 1};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t length =
        format(address.sun_path + 1, sizeof address.sun_path - 1, "%s", settings.rendezvous.name);
    return AS_MONITOR(SYS_bind, fd, &address, sizeof address.sun_family) == 0 &&
           AS_MONITOR(SYS_connect, fd, &address, offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0 &&
           AS_MONITOR(SYS_setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
           AS_MONITOR(SYS_setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0;
}

/* Returns the descriptor of the shared file `index`, or a negative errno. */
static int64_t knock(int32_t fd, uint8_t index)
{
    const struct iovec question[] = {{settings.rendezvous.knock, sizeof settings.rendezvous.knock},
                                     {&index, 1}};
    uint8_t answer[sizeof settings.rendezvous.answer] = {0};
    _Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(int32_t))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){answer, sizeof answer},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    int64_t result = AS_MONITOR(SYS_writev, fd, question, COUNT_OF(question));
    if (result >= 0)
        result = AS_MONITOR(SYS_recvmsg, fd, &message, 0);
    if (result < 0)
        return result;
    int32_t file = 0;
    memcpy(&file, control + CMSG_LEN(0), sizeof file);
    return message.msg_controllen != 0 && memcmp(answer, settings.rendezvous.answer, sizeof answer) == 0
               ? file
               : -EPROTO;
}

static int64_t fetch(uint8_t index)
{
    const int64_t fd = AS_MONITOR(SYS_socket, AF_UNIX, SOCK_DGRAM, 0);
    int64_t result = fd >= 0 && connect_to_supervisor((int32_t)fd) ? -EAGAIN : -ECONNREFUSED;
    while (result == -EAGAIN || result == -EINTR) /* a supervisor that has ended refuses the next knock */
        result = knock((int32_t)fd, index);
    AS_MONITOR(SYS_close, fd);
    return result;
}

/* The program may have left no descriptor free below its soft limit. */
bool audit_ring_map(uint8_t index, uint64_t address, uint64_t size)
{
    const struct rlimit limit = file_limit_raise();
    const int64_t fd = fetch(index);
    file_limit_lower(limit);
    const bool mapped =
        fd >= 0 &&
        AS_MONITOR(SYS_mmap, address, size, PROT_NONE, MAP_SHARED | MAP_FIXED_NOREPLACE, fd) >= 0 &&
        AS_MONITOR(SYS_madvise, address, size, MADV_DONTDUMP) == 0 &&
        keys_protect(address, size, PROT_READ | PROT_WRITE, KEY_PRIVATE) == 0;
    return AS_MONITOR(SYS_close, fd) == 0 && mapped;
}

bool audit_ring_attach(void)
{
    if (settings.rendezvous.has_ring && audit_ring_map(0, ring_start(), sizeof *ring))
        ring = (struct ring *)ring_start();
    return ring != NULL || !settings.rendezvous.has_ring;
}

struct trace_ring *audit_ring_trace(void)
{
    return &ring->trace;
}

void audit_ring_wake(void)
{
    ring->bell++;
    AS_MONITOR(SYS_futex, &ring->bell, FUTEX_WAKE, 1);
}

/* The program can wake or requeue this wait, which only makes it a shorter or a full one. */
bool audit_ring_wait(_Atomic uint32_t *word, uint32_t value)
{
    const struct timespec patience = {.tv_nsec = PATIENCE_NS};
    if ((ring->supervisor & FUTEX_OWNER_DIED) != 0)
        return false;
    AS_MONITOR(SYS_futex, word, FUTEX_WAIT, value, &patience);
    return true;
}

/* Returns NULL if the supervisor is gone. */
static struct slot *take_slot(void)
{
    const int32_t tid = (int32_t)AS_MONITOR(SYS_gettid);
    for (;;) {
        for (struct slot *slot = ring->slots; slot < ring->slots + RING_SLOTS; slot++) {
            int32_t writer = 0;
            /* A slot with this thread's id was left by a thread that an execve has replaced. */
            if (atomic_compare_exchange_strong(&slot->writer, &writer, tid) ||
                (writer == tid && slot->turn % 2 == 0))
                return slot;
        }
        _Atomic uint32_t *turn = &ring->slots[tid % RING_SLOTS].turn;
        const uint32_t seen = *turn;
        audit_ring_wake();
        if (!audit_ring_wait(turn, seen))
            return NULL;
    }
}

int64_t audit_ring_ask(enum request_kind kind, void *bytes, size_t size)
{
    struct slot *slot = ring != NULL && size <= REQUEST_SIZE ? take_slot() : NULL;
    if (slot == NULL)
        return -EPIPE;
    slot->kind = kind;
    slot->size = (uint32_t)size;
    memcpy(slot->bytes, bytes, size);
    const uint32_t turn = ++slot->turn;
    audit_ring_wake();
    while (slot->turn == turn)
        if (!audit_ring_wait(&slot->turn, turn))
            return -EPIPE;
    const int64_t answer = slot->answer;
    memcpy(bytes, slot->bytes, size);
    slot->writer = 0;
    return answer;
}

/* If no answer comes in time, the record is still queued, and the supervisor will show it. */
static int64_t send_datagram(struct record *record, size_t size)
{
    struct iovec parts[] = {{settings.rendezvous.knock, sizeof settings.rendezvous.knock}, {record, size}};
    const struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    int8_t answer = RECORD_TAKEN;
    PIN(socket);
    if (settings.rendezvous.name[0] == '\0' ||
        PIN_CREATE(&socket, SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC) < 0 ||
        !connect_to_supervisor(socket.fd) || AS_MONITOR(SYS_sendmsg, socket.fd, &message, MSG_NOSIGNAL) < 0)
        return RECORD_LOST;
    pin_detach(&socket);
    while (AS_MONITOR(SYS_read, socket.fd, &answer, sizeof answer) == -EINTR)
        continue;
    return answer;
}

int64_t audit_ring_post(struct record *record)
{
    const struct call *call = task_self()->call;
    const size_t size = offsetof(struct record, target) + record->length;
    record->pid = (int32_t)AS_MONITOR(SYS_getpid);
    record->tid = (int32_t)AS_MONITOR(SYS_gettid);
    if (record->outcome != OUTCOME_RETURNED)
        record->call = call != NULL ? (int32_t)call->number : NO_CALL;
    if (call != NULL)
        memcpy(record->arg, call->arg, sizeof record->arg);
    AS_MONITOR(SYS_prctl, PR_GET_NAME, record->program);
    return ring != NULL ? audit_ring_ask(REQUEST_RECORD, record, size) : send_datagram(record, size);
}
