/* epoll hands back a word that the program gave it, usually an address. A reader must get its own word, so it
 * keeps a hash table from the leader's words to its own. Words that are the same in both need no entry. */
#include "follow.h"

#include <sys/epoll.h>

#define FIRST_CAPACITY 256

static struct entry {
    uint64_t leaders, own;
    bool is_used;
} * entries;
static uint64_t capacity, count;

static struct entry *find(uint64_t leaders)
{
    uint64_t index = leaders * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    while (entries[index % capacity].is_used && entries[index % capacity].leaders != leaders)
        index++;
    return &entries[index % capacity];
}

static bool grow(void)
{
    struct entry *old = entries;
    const uint64_t old_capacity = capacity;
    const uint64_t wanted = capacity != 0 ? 2 * capacity : FIRST_CAPACITY;
    struct entry *larger = lz_alloc(wanted * sizeof *larger);
    if (larger == NULL)
        return false;
    entries = larger;
    capacity = wanted;
    for (uint64_t i = 0; i < old_capacity; i++)
        if (old[i].is_used)
            *find(old[i].leaders) = old[i];
    if (old != NULL)
        lz_free(old);
    return true;
}

/* Without memory the entry is lost, and the reader goes on to diverge. */
void epoll_learn(uint64_t leaders, uint64_t own)
{
    if (2 * count >= capacity && !grow())
        return;
    struct entry *entry = find(leaders);
    if (!entry->is_used && leaders == own)
        return;
    count += !entry->is_used;
    *entry = (struct entry){leaders, own, true};
}

void epoll_translate(uint64_t events, int64_t event_count)
{
    uint64_t word = 0;
    uint64_t address = events + offsetof(struct epoll_event, data);
    for (int64_t i = 0; i < event_count && count != 0 && lz_read(&word, address, sizeof word); i++) {
        const struct entry *entry = find(word);
        if (entry->is_used)
            lz_write(address, &entry->own, sizeof entry->own);
        address += sizeof(struct epoll_event);
    }
}
