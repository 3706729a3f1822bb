/* Calls `summarize` in the confined domain `parser`. */
#ifndef CONFINED_H
#define CONFINED_H

#include "summary.h"

#include <errno.h>
#include <lzbox/domain.h>
#include <string.h>

#define DOCUMENT_MAX (1 << 20)

/* Returns what `summarize` does, or a negative errno. For one thread at a time. */
static inline long summarize_confined(const char *document, size_t size, struct summary *summary)
{
    static long entry;
    static struct exchange {
        struct summary summary;
        char document[DOCUMENT_MAX];
    } * exchange;
    if (exchange == NULL) {
        entry = lz_domain_find("parser", "summarize");
        exchange = lz_domain_map(entry, sizeof *exchange);
    }
    if (exchange == NULL || size > DOCUMENT_MAX)
        return entry < 0 ? entry : -ENOMEM;
    memcpy(exchange->document, document, size);
    const long result =
        lz_domain_call(entry, (long)exchange->document, (long)size, (long)&exchange->summary, 0);
    *summary = exchange->summary;
    if (result < 0)
        lz_domain_reset(entry);
    return result;
}

#endif
