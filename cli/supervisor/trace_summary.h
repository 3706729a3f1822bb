/* --trace-summary: counts and times by call. */
#ifndef LZBOX_CLI_SUPERVISOR_TRACE_SUMMARY_H
#define LZBOX_CLI_SUPERVISOR_TRACE_SUMMARY_H

#include "abi/hooks.h"

#include <stdio.h>

struct summary {
    struct tally {
        uint32_t number;
        uint64_t calls, errors, nanoseconds;
    } tallies[SYSCALL_LIMIT];
};

void summary_add(struct summary *summary, uint32_t number, bool failed, uint64_t nanoseconds);

/* Writes the table unless it is empty, and clears it. */
void summary_put(FILE *out, struct summary *summary);

#endif
