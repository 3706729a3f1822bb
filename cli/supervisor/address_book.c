#include "cli/supervisor/address_book.h"

#include "cli/profile/host_rule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct book_entry {
    uint8_t address[16];
    uint64_t resolved, used; /* by the book's clock */
    char name[HOST_NAME_SIZE];
};

static struct book_entry *entry_for(struct address_book *book, const uint8_t address[16], const char *name)
{
    struct book_entry *oldest = book->entries;
    for (struct book_entry *entry = book->entries; entry < book->entries + book->count; entry++) {
        if (memcmp(entry->address, address, sizeof entry->address) == 0 && strcmp(entry->name, name) == 0)
            return entry;
        oldest = entry->used < oldest->used ? entry : oldest;
    }
    struct book_entry *entry = book->count < ADDRESS_BOOK_ENTRIES ? &book->entries[book->count++] : oldest;
    *entry = (struct book_entry){0};
    memcpy(entry->address, address, sizeof entry->address);
    snprintf(entry->name, sizeof entry->name, "%s", name);
    return entry;
}

void address_book_add(struct address_book *book, const uint8_t address[16], const char *name)
{
    pthread_mutex_lock(&book->lock);
    if (book->entries == NULL)
        book->entries = calloc(ADDRESS_BOOK_ENTRIES, sizeof *book->entries);
    if (book->entries != NULL) {
        struct book_entry *entry = entry_for(book, address, name);
        entry->resolved = entry->used = ++book->clock;
    }
    pthread_mutex_unlock(&book->lock);
}

bool address_book_allows(struct address_book *book, const struct rules *rules,
                         const struct net_target *target, char name[HOST_NAME_SIZE])
{
    struct book_entry *found = NULL;
    bool allowed = false;
    pthread_mutex_lock(&book->lock);
    for (size_t i = 0; i < book->count && !allowed; i++) {
        struct book_entry *entry = &book->entries[i];
        if (memcmp(entry->address, target->address, sizeof entry->address) != 0)
            continue;
        allowed = host_rule_find(rules, entry->name, target) != NULL;
        if (allowed || found == NULL || entry->resolved > found->resolved)
            found = entry;
    }
    if (found != NULL) {
        found->used = ++book->clock;
        memcpy(name, found->name, sizeof found->name);
    }
    pthread_mutex_unlock(&book->lock);
    return allowed;
}
