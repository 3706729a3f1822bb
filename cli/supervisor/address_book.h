/* Which names have been resolved to which addresses. Any thread may use a book.
 *
 * An entry outlives its record's time to live, since programs keep addresses for as long as they like. Once
 * the book is full, the entry that has gone unused for longest gives way. */
#ifndef LZBOX_CLI_SUPERVISOR_ADDRESS_BOOK_H
#define LZBOX_CLI_SUPERVISOR_ADDRESS_BOOK_H

#include "abi/network_request.h"
#include "cli/profile/rules.h"

#include <pthread.h>

#define ADDRESS_BOOK_ENTRIES 8192

struct address_book {
    pthread_mutex_t lock; /* guards the rest */
    struct book_entry *entries;
    size_t count;
    uint64_t clock; /* counts uses */
};

void address_book_add(struct address_book *book, const uint8_t address[16], const char *name);

/* True if a rule covers `target` under one of its names. If not, `name` gets the latest of those, or stays as
 * it is. */
bool address_book_allows(struct address_book *book, const struct rules *rules,
                         const struct net_target *target, char name[HOST_NAME_SIZE]);

#endif
