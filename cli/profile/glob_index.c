#include "cli/profile/glob_index.h"

#include <string.h>

/* Up to this many globs, trying each is as quick as a search of the path. */
#define GLOBS_UNINDEXED 3

struct choice {
    const struct policy_gram *table;
    uint32_t mask;
    uint32_t window, run; /* the last four bytes, and how many literal ones have come in a row */
    uint32_t gram, rivals;
};

/* Prefers the four bytes that the fewest other globs have taken, and of those the last. */
static void offer(struct choice *choice, char byte)
{
    choice->window = choice->window << 8 | (uint8_t)byte;
    if (++choice->run < sizeof choice->window)
        return;
    uint32_t rivals = 0;
    for (uint32_t i = gram_hash(choice->window); choice->table[i & choice->mask].glob != 0; i++)
        rivals += choice->table[i & choice->mask].bytes == choice->window;
    if (rivals <= choice->rivals) {
        choice->gram = choice->window;
        choice->rivals = rivals;
    }
}

/* A component that the part matches holds each of its literal runs, and lies between two slashes. All from
 * the first class to the last is passed over. */
static void offer_part(struct choice *choice, const char *part, size_t length)
{
    choice->run = 0;
    offer(choice, '/');
    for (const char *at = part; at < part + length; at++) {
        const char *closing = *at == '[' ? memrchr(at, ']', part + length - at) : NULL;
        if (*at == '*' || *at == '?' || *at == '[') {
            choice->run = 0;
            at = closing != NULL ? closing : at;
        } else {
            at += *at == '\\' && at + 1 < part + length;
            offer(choice, *at);
        }
    }
    offer(choice, '/');
}

uint32_t glob_index_size(uint32_t glob_count)
{
    uint32_t size = 256;
    while (size < 16 * glob_count)
        size *= 2;
    return glob_count <= GLOBS_UNINDEXED ? 0 : size;
}

void glob_index_fill(struct context *context, struct policy_node *node, struct policy_glob *globs,
                     const struct policy_span *parts, const char *text, struct policy_gram *grams)
{
    const uint32_t count = node->globs.count;
    const uint32_t size = node->grams.count;
    if (size == 0)
        return;
    struct policy_gram *table = grams + node->grams.first;
    struct policy_glob *own = globs + node->globs.first;
    const struct policy_glob *given =
        memcpy(allocate(context, count * sizeof *own), own, count * sizeof *own);
    for (uint32_t i = 0, unindexed = 0; i < count; i++) {
        struct choice choice = {table, size - 1, .rivals = UINT32_MAX};
        for (const struct policy_span *part = parts + given[i].parts.first;
             part < parts + given[i].parts.first + given[i].parts.count; part++)
            offer_part(&choice, text + part->first, part->count);
        const uint32_t place = choice.rivals == UINT32_MAX ? unindexed++ : count - ++node->indexed;
        own[place] = given[i];
        uint32_t slot = gram_hash(choice.gram);
        while (table[slot & choice.mask].glob != 0)
            slot++;
        if (choice.rivals != UINT32_MAX)
            table[slot & choice.mask] = (struct policy_gram){choice.gram, place + 1};
    }
}
