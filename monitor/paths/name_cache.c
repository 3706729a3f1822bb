/* Two small direct-mapped tables in the task. name_cache.h has the rules. */
#include "monitor/paths/name_cache.h"

#include "gate/call.h"
#include "monitor/core/pin.h"
#include "monitor/core/task.h"
#include "monitor/paths/folder_name.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/prctl.h>
#include <time.h>

#define LIFETIME_NS 1000000
#define LIFETIME_TICKS 750000 /* less than that on any processor, since none counts slower than 800 MHz */
#define NO_TIME UINT64_MAX

/* Whether RDTSC traps is each thread's own setting, which lasts across execve. */
enum { CLOCK_UNTRIED, CLOCK_RUNS, CLOCK_STOPPED };
static _Atomic uint32_t clock_state;

uint64_t name_cache_now(void)
{
    int32_t mode = 0;
    uint32_t untried = CLOCK_UNTRIED;
    if (clock_state == CLOCK_UNTRIED && AS_MONITOR(SYS_prctl, PR_GET_TSC, &mode) == 0)
        atomic_compare_exchange_strong(&clock_state, &untried,
                                       mode == PR_TSC_ENABLE ? CLOCK_RUNS : CLOCK_STOPPED);
    return clock_state == CLOCK_RUNS ? __builtin_ia32_rdtsc() : NO_TIME;
}

void name_cache_stop_clock(void)
{
    clock_state = CLOCK_STOPPED;
}

static bool is_fresh(uint64_t as_of, uint64_t now)
{
    return now != NO_TIME && now >= as_of && now - as_of < LIFETIME_TICKS;
}

static struct known_descriptor *entry_for(int32_t fd)
{
    return &task_self()->names.descriptors[pin_slot(fd)];
}

static uint64_t table_of(int32_t fd)
{
    return fd == AT_FDCWD ? task_self()->directory : task_self()->files;
}

static void remember(int32_t fd, const char *name, size_t length, uint64_t as_of, uint64_t replaced)
{
    struct known_descriptor *entry = entry_for(fd);
    if (length >= sizeof entry->name)
        return;
    entry->fd = fd;
    entry->length = (uint32_t)length;
    entry->table = table_of(fd);
    entry->replaced = replaced;
    entry->as_of = as_of;
    memcpy(entry->name, name, length + 1);
}

int64_t name_cache_descriptor(int32_t fd, char name[NAME_SIZE], uint64_t *as_of)
{
    const struct known_descriptor *entry = entry_for(fd);
    const uint64_t replaced = pins_replaced[pin_slot(fd)];
    *as_of = name_cache_now();
    if (entry->length != 0 && entry->fd == fd && entry->table == table_of(fd) &&
        entry->replaced == replaced && is_fresh(entry->as_of, *as_of)) {
        *as_of = entry->as_of;
        memcpy(name, entry->name, entry->length + 1);
        return entry->length;
    }
    const int64_t length = folder_name(fd, name);
    if (length > 0)
        remember(fd, name, length, *as_of, replaced);
    return length;
}

/* Another thread could have replaced the number already. */
void name_cache_opened(int32_t fd, const char *name, size_t length, uint64_t as_of)
{
    if (!task_shares_files())
        remember(fd, name, length, as_of, pins_replaced[pin_slot(fd)]);
}

void name_cache_renamed(bool lost_rights)
{
    struct timespec left = {.tv_nsec = LIFETIME_NS};
    pins_count_all_replaced(); /* so that this process reports the new name at once */
    while (lost_rights && AS_MONITOR(SYS_nanosleep, &left, &left) == -EINTR)
        continue;
}

/* Paths tend to differ at their end. */
static struct known_path *entry_at(const char *text, size_t length)
{
    uint64_t end = 0;
    if (length >= sizeof end)
        __builtin_memcpy(&end, text + length - sizeof end, sizeof end);
    return &task_self()->names.paths[((end + length) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % KNOWN_PATHS];
}

const char *name_cache_find(const char *text, size_t length, uint32_t question)
{
    const struct known_path *entry = entry_at(text, length);
    return entry->length == length && entry->question == question &&
                   memcmp(entry->texts, text, length) == 0 &&
                   (entry->as_of == 0 || is_fresh(entry->as_of, name_cache_now()))
               ? entry->texts + length
               : NULL;
}

void name_cache_add(const char *text, uint32_t question, const char *name, size_t length, uint64_t as_of)
{
    const size_t text_length = strlen(text);
    struct known_path *entry = entry_at(text, text_length);
    if (text_length + length >= sizeof entry->texts)
        return;
    entry->length = (uint32_t)text_length;
    entry->question = question;
    entry->as_of = as_of;
    memcpy(entry->texts, text, text_length);
    memcpy(entry->texts + text_length, name, length + 1);
}
