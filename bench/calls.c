/* bench-calls [-t THREADS] [-m MAPPINGS] [-d DESCRIPTORS] [-p CPU] MILLISECONDS OPERATION [ARG...]
 *
 * Repeats one operation in batches for that long, and prints the nanoseconds that it took in the fastest
 * batch. -t, -m and -d first add that many idle ones. With -p a second thread does the same work on CPU. */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "crowd.h"
#include "operations.h"
#include "partner.h"

enum {
    WARM_UP = 16,         /* more calls than lzbox traps before it rewrites a site */
    BATCH_NS = 200 * 1000 /* long beside a reading of the clock, short beside a time slice */
};

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int64_t time_batch(const struct operation *operation, int64_t count)
{
    if (operation->prepare)
        operation->prepare(count);
    int64_t start = now_ns();
    partner_begin(count);
    for (int64_t i = 0; i < count; i++)
        operation->run();
    partner_wait();
    return now_ns() - start;
}

static double fastest_ns(const struct operation *operation, int64_t duration_ns)
{
    if (!operation->always_cold)
        time_batch(operation, WARM_UP);

    int64_t deadline = now_ns() + duration_ns;
    int64_t count = operation->always_cold ? 1 : WARM_UP;
    double fastest = 0;
    do {
        int64_t taken = time_batch(operation, count);
        double each = (double)taken / (double)count;
        if (taken < BATCH_NS && count != operation->largest_batch)
            count *= 2;
        else if (fastest == 0 || each < fastest)
            fastest = each;
    } while (fastest == 0 || now_ns() < deadline);
    return fastest;
}

static long number(const char *text)
{
    return strtol(text, NULL, 10);
}

static _Noreturn void usage(void)
{
    errx(2, "usage: bench-calls [-t N] [-m N] [-d N] [-p CPU] MILLISECONDS OPERATION [ARG...]");
}

int main(int argc, char **argv)
{
    long partner_cpu = -1;
    for (int option = 0; (option = getopt(argc, argv, "+t:m:d:p:")) != -1;) {
        if (option == 't')
            add_threads(number(optarg), NULL);
        else if (option == 'm')
            add_mappings(number(optarg));
        else if (option == 'd')
            add_descriptors(number(optarg));
        else if (option == 'p')
            partner_cpu = number(optarg);
        else
            usage();
    }
    if (argc - optind < 2)
        usage();

    const struct operation *operation = set_up_operation(argc - optind - 1, argv + optind + 1);
    if (operation->set_up)
        operation->set_up();
    if (partner_cpu >= 0) {
        if (!operation->thread_safe)
            errx(2, "%s cannot run in two threads", operation->name);
        partner_start(partner_cpu, operation->run);
    }
    printf("%.2f\n", fastest_ns(operation, number(argv[optind]) * 1000000));
    return 0;
}
