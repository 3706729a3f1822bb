#include "cli/supervisor/trace_summary.h"

#include "cli/supervisor/trace_line.h"
#include "runtime/page.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define RULE "------ ----------- ----------- --------- --------- ----------------\n"

void summary_add(struct summary *summary, uint32_t number, bool failed, uint64_t nanoseconds)
{
    struct tally *tally = &summary->tallies[lesser(number, SYSCALL_LIMIT - 1)];
    tally->number = number;
    tally->calls++;
    tally->errors += failed;
    tally->nanoseconds += nanoseconds;
}

static int longest_first(const void *a, const void *b)
{
    const uint64_t first = ((const struct tally *)a)->nanoseconds;
    const uint64_t second = ((const struct tally *)b)->nanoseconds;
    return (first < second) - (first > second);
}

static void put_figures(FILE *out, const struct tally *tally, const struct tally *total)
{
    fprintf(out, "%6.2f %11.6f %11" PRIu64 " %9" PRIu64 " %9" PRIu64 " ",
            100.0 * (double)tally->nanoseconds / (double)greater(total->nanoseconds, 1),
            (double)tally->nanoseconds / 1e9, tally->nanoseconds / 1000 / tally->calls, tally->calls,
            tally->errors);
}

void summary_put(FILE *out, struct summary *summary)
{
    struct tally total = {0};
    for (const struct tally *tally = summary->tallies; tally < summary->tallies + SYSCALL_LIMIT; tally++) {
        total.calls += tally->calls;
        total.errors += tally->errors;
        total.nanoseconds += tally->nanoseconds;
    }
    if (total.calls == 0)
        return;
    qsort(summary->tallies, SYSCALL_LIMIT, sizeof *summary->tallies, longest_first);
    fputs("% time     seconds  usecs/call     calls    errors syscall\n" RULE, out);
    for (const struct tally *tally = summary->tallies; tally < summary->tallies + SYSCALL_LIMIT; tally++)
        if (tally->calls != 0) {
            put_figures(out, tally, &total);
            trace_put_name(out, tally->number);
            putc('\n', out);
        }
    fputs(RULE, out);
    put_figures(out, &total, &total);
    fputs("total\n", out);
    memset(summary, 0, sizeof *summary);
}
