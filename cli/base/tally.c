#include "cli/base/tally.h"

#include "policy/layout.h"

#include <string.h>

struct tally_entry {
    struct tally_entry *next;
    uint64_t count;
    char text[];
};

static struct tally_entry **bucket_of(const struct tally *tally, const char *text)
{
    return &tally->buckets[policy_hash(0, text, &(size_t){strlen(text)}, '\0') % tally->size];
}

static struct tally_entry *find(const struct tally *tally, const char *text)
{
    struct tally_entry *entry = tally->size > 0 ? *bucket_of(tally, text) : NULL;
    while (entry != NULL && strcmp(entry->text, text) != 0)
        entry = entry->next;
    return entry;
}

static void insert(struct tally *tally, struct tally_entry *entry)
{
    struct tally_entry **bucket = bucket_of(tally, entry->text);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(struct context *context, struct tally *tally)
{
    const struct tally old = *tally;
    tally->size = 4 * old.size + 31;
    tally->buckets = allocate(context, tally->size * sizeof(struct tally_entry *));
    for (size_t i = 0; i < old.size; i++) {
        for (struct tally_entry *entry = old.buckets[i], *next; entry != NULL; entry = next) {
            next = entry->next;
            insert(tally, entry);
        }
    }
}

uint64_t *tally_of(struct context *context, struct tally *tally, const char *text)
{
    struct tally_entry *entry = find(tally, text);
    if (entry != NULL)
        return &entry->count;
    if (tally->count++ == tally->size)
        grow(context, tally);
    const size_t size = strlen(text) + 1;
    entry = allocate(context, sizeof *entry + size);
    memcpy(entry->text, text, size);
    insert(tally, entry);
    return &entry->count;
}

bool tally_has(const struct tally *tally, const char *text)
{
    return find(tally, text) != NULL;
}
