/* What the program and the parser agree on. */
#ifndef SUMMARY_H
#define SUMMARY_H

#include <stddef.h>
#include <stdint.h>

struct summary {
    uint64_t elements, text_bytes, icon_sum;
};

/* Returns 0, or 1 if the document is not well-formed. */
long summarize(const char *document, size_t size, struct summary *summary);

#endif
