/* A count for each of many texts, in a hash table whose memory is a context's. */
#ifndef LZBOX_CLI_BASE_TALLY_H
#define LZBOX_CLI_BASE_TALLY_H

#include "cli/base/context.h"

/* All zeros is an empty tally. */
struct tally {
    struct tally_entry **buckets;
    size_t size, count; /* of the buckets and of the entries */
};

/* Returns the text's count, which starts at 0 and never moves in memory. The text is copied. */
uint64_t *tally_of(struct context *context, struct tally *tally, const char *text);

bool tally_has(const struct tally *tally, const char *text);

#endif
