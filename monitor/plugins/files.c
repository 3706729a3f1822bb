/* lz_file_call, lz_shared and lz_wait: the functions that need the supervisor. */
#include "monitor/plugins/files.h"

#include "abi/plugin_files.h"
#include "monitor/plugins/heap.h"
#include "monitor/plugins/pause.h"
#include "monitor/reports/audit_ring.h"
#include "runtime/string.h"

#include <linux/futex.h>
#include <time.h>

#define BILLION INT64_C(1000000000)
#define PEER_PATIENCE_NS INT64_C(20000000) /* between looks at whether a peer lives */

static struct file_channel *channels;
static void *shared[PLUGINS_MAX];

static struct lock channel_lock;     /* is held for the whole of a call, and guards the next two */
static struct file_channel *channel; /* this process's; NULL if the supervisor had none left */
static struct file_channel *childs;  /* during a fork */

static void *map_shared(uint8_t index, uint64_t size)
{
    const uint64_t address = heap_reserve(size);
    return address != 0 && audit_ring_map(index, address, size) ? (void *)address : NULL;
}

static struct file_channel *channel_at(int64_t index)
{
    return index >= 0 && index < CHANNELS_MAX ? &channels[index] : NULL;
}

static int64_t ask(struct plugin_request request)
{
    return audit_ring_ask(REQUEST_PLUGIN, &request, sizeof request);
}

bool files_attach(void)
{
    FOR_PLUGINS (i)
        if (plugin_at(i)->shared_size != 0 &&
            (shared[i] = map_shared((uint8_t)(SHARED_FIRST_PLUGIN + i), plugin_at(i)->shared_size)) == NULL)
            return false;
    if (!settings.hooks->uses_files)
        return true;
    channels = map_shared(SHARED_CHANNELS, CHANNELS_MAX * sizeof *channels);
    channel = channel_at(ask((struct plugin_request){PLUGIN_NEW_PROGRAM, task_self()->pid}));
    return channels != NULL;
}

void *lz_shared(void)
{
    return shared[plugin_state()->plugin];
}

static int64_t exchange(uint32_t number)
{
    channel->number = number;
    const uint32_t turn = ++channel->turn;
    lz_wake(&channel->turn);
    while (channel->turn == turn)
        if (!audit_ring_wait(&channel->turn, turn))
            return -EIO;
    return channel->result;
}

static int64_t call_supervisor(uint32_t number, const uint64_t arg[6])
{
    void *out = NULL;
    uint64_t size = 0;
    bool is_filled = false;
    memcpy(channel->arg, arg, sizeof channel->arg);
    for (uint32_t i = 0; i < COUNT_OF(channel->arg); i++) {
        const struct argument argument = file_argument(number, arg, i);
        if (argument.type == ARG_PATH) {
            if (strlen((const char *)arg[i]) >= PATH_MAX)
                return -ENAMETOOLONG;
            memcpy(channel->path[i % 2], (const char *)arg[i], strlen((const char *)arg[i]) + 1);
        } else if (argument.flow != 0) {
            const uint64_t one = argument.size != 0 ? argument.size : element_sizes[argument.type];
            size = lesser(argument.extent == EXTENT_ONE ? one : arg[argument.counter], LZ_FILE_CHUNK);
            out = (argument.flow & FLOW_OUT) != 0 ? (void *)arg[i] : NULL;
            is_filled = argument.extent == EXTENT_FILLED;
            if ((argument.flow & FLOW_IN) != 0 && arg[i] != 0)
                memcpy(channel->data, (const void *)arg[i], size);
        }
    }
    const int64_t result = exchange(number);
    if (result >= 0 && out != NULL)
        memcpy(out, channel->data, is_filled ? lesser(size, result) : size);
    return result;
}

int64_t lz_file_call(uint32_t number, const uint64_t arg[6])
{
    lock(&channel_lock);
    const int64_t result = number == SYS_fork ? -ENOSYS
                           : channel != NULL  ? call_supervisor(number, arg)
                                              : -ENFILE;
    unlock(&channel_lock);
    return result;
}

void files_before_fork(void)
{
    lock(&channel_lock);
    childs = channel != NULL ? channel_at(exchange(SYS_fork)) : NULL;
}

/* The child's channel starts as the parent's. Both hand it over, since either may end before the other runs.
 */
void files_after_fork(int64_t result)
{
    int32_t parent = childs != NULL ? channel->owner : 0;
    if (childs != NULL)
        atomic_compare_exchange_strong(&childs->owner, &parent,
                                       result == 0  ? task_self()->pid
                                       : result > 0 ? (int32_t)result
                                                    : -1);
    if (result == 0)
        channel = childs;
    unlock(&channel_lock);
}

static int64_t now(void)
{
    struct timespec time = {0};
    AS_MONITOR(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return time.tv_sec * BILLION + time.tv_nsec;
}

/* The program can wake or requeue the futex, so only the word and the clock decide. The peer may have changed
 * the word just before it ended. */
static int32_t wait_for(const volatile uint32_t *word, uint32_t value, int32_t peer, int64_t nanoseconds)
{
    const int64_t start = now();
    for (int64_t waited = 0, next_look = PEER_PATIENCE_NS; *word == value; waited = now() - start) {
        if (waited >= next_look && peer != 0 && ask((struct plugin_request){PLUGIN_HAS_ENDED, peer}) != 0)
            return *word == value ? -ESRCH : 0;
        if (waited >= next_look)
            next_look = waited + PEER_PATIENCE_NS;
        if (nanoseconds >= 0 && waited >= nanoseconds)
            return -ETIMEDOUT;
        const struct timespec span = {.tv_nsec = (int64_t)lesser(next_look, nanoseconds) - waited};
        AS_MONITOR(SYS_futex, word, FUTEX_WAIT, value, &span);
        if (*word != value)
            break;
    }
    return 0;
}

/* A fork need not wait for a hook that sleeps here, and often could not: the hook may be waiting for that
 * fork. */
int32_t lz_wait(const void *word32, uint32_t value, int32_t peer, int64_t nanoseconds)
{
    pause_leave(plugin_state());
    const int32_t result = wait_for(word32, value, peer, nanoseconds);
    if (running_plugin()->libc != NULL)
        pause_enter(plugin_state());
    return result;
}

void lz_wake(const void *word32)
{
    AS_MONITOR(SYS_futex, word32, FUTEX_WAKE, INT32_MAX);
}
