/* Builds the copies of program.h from the routines of access.S. */
#include "gate/program.h"

#include "gate/call.h"
#include "gate/thread.h"
#include "runtime/string.h"

#include <errno.h>

#define BLOCK 64

typedef int64_t access_routine(uint64_t first, uint64_t second, uint64_t third);
access_routine access_load, access_load_wide, access_store, access_xrstor;

/* Each routine can be run twice with no harm. */
static inline bool run(access_routine *routine, uint64_t first, uint64_t second, uint64_t third)
{
    int64_t result = INTERRUPTED;
    while (result == INTERRUPTED)
        result = routine(first, second, third);
    return result != 0;
}

/* Reads up to one block, never across a page's end, so that a fault means that the first byte is bad. */
static size_t read_block(uint8_t *to, uint64_t from, size_t size)
{
    const size_t room = lesser(BLOCK, PAGE - from % PAGE);
    if (room == BLOCK && size >= BLOCK)
        return run(access_load, (uint64_t)to, from, 0) ? BLOCK : 0;
    uint8_t block[BLOCK];
    if (!run(access_load, (uint64_t)block, from + room - BLOCK, 0))
        return 0;
    memcpy(to, block + BLOCK - room, lesser(room, size));
    return lesser(room, size);
}

size_t program_read(void *to, uint64_t from, size_t size)
{
    size_t done = 0;
    for (size_t count = 1; done < size && count > 0; done += count)
        count = read_block((uint8_t *)to + done, from + done, size - done);
    return done;
}

bool program_load(void *to, uint64_t from, size_t size)
{
    return program_read(to, from, size) == size;
}

int64_t program_string(char *to, uint64_t from, size_t size)
{
    for (size_t done = 0; done < size;) {
        const size_t count = read_block((uint8_t *)to + done, from + done, size - done);
        if (count == 0)
            return -EFAULT;
        const char *end = memchr(to + done, '\0', count);
        if (end != NULL)
            return end - to;
        done += count;
    }
    return -ENAMETOOLONG;
}

int64_t program_struct(void *to, size_t size, size_t least, uint64_t from, uint64_t given)
{
    uint8_t bytes[PAGE];
    if (given < least || given > sizeof bytes)
        return given < least ? -EINVAL : -E2BIG;
    if (!program_load(bytes, from, given))
        return -EFAULT;
    for (size_t i = size; i < given; i++)
        if (bytes[i] != 0)
            return -E2BIG;
    memset(to, 0, size);
    memcpy(to, bytes, lesser(size, given));
    return 0;
}

bool program_load_wide(void *to, uint64_t from)
{
    return run(access_load_wide, (uint64_t)to, from, 0);
}

bool program_store_visible(uint64_t to, const void *from, size_t size)
{
    while (!run(access_store, to, (uint64_t)from, size))
        if (!monitor_store_faulted(to, size))
            return false;
    return true;
}

bool program_store(uint64_t to, const void *from, size_t size)
{
    const size_t room = sizeof thread_self()->visible.outbox;
    for (size_t done = 0; done < size; done += room) {
        const size_t count = lesser(size - done, room);
        if (!program_store_visible(to + done, memcpy(outbox(), (const uint8_t *)from + done, count), count))
            return false;
    }
    return true;
}

bool program_xrstor(uint64_t from, uint64_t features)
{
    return run(access_xrstor, from, features, 0);
}
