/*
 * Usage: bench-crossing plain|wrpkru|domain|process
 * Prints the nanoseconds that one call and return takes, in the fastest of many batches.
 */
#include "include/lzbox/domain.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 1000, BATCHES = 200 };

static long entry;
static uint32_t closed, opened;
static int there[2], back[2];

static __attribute__((noinline)) long plain(long number)
{
    __asm__ volatile("" : "+r"(number));
    return number + 1;
}

static long wrpkru(long number)
{
    __asm__ volatile("wrpkru" : : "a"(opened), "c"(0), "d"(0) : "memory");
    __asm__ volatile("wrpkru" : : "a"(closed), "c"(0), "d"(0) : "memory");
    return number + 1;
}

static long domain(long number)
{
    return lz_domain_call(entry, number, 0, 0, 0);
}

static long process(long number)
{
    if (write(there[1], &number, sizeof number) < 0 || read(back[0], &number, sizeof number) <= 0)
        err(1, "the other process");
    return number;
}

static void take_key(void)
{
    const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    if (key < 0)
        err(1, "pkey_alloc");
    __asm__ volatile("rdpkru" : "=a"(closed) : "c"(0) : "rdx");
    opened = closed & ~(UINT32_C(3) << 2 * key);
}

/* It ends when this process does, which closes the pipe. */
static void start_process(void)
{
    const pid_t child = pipe(there) == 0 && pipe(back) == 0 ? fork() : -1;
    if (child < 0)
        err(1, "starting the other process");
    if (child > 0)
        return;
    close(there[1]);
    for (long number = 0; read(there[0], &number, sizeof number) > 0;)
        if (write(back[1], &(long){number + 1}, sizeof number) < 0)
            break;
    _exit(0);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline __attribute__((always_inline)) double fastest(long (*call)(long))
{
    double best = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        long number = 0;
        const double start = now();
        for (int i = 0; i < BATCH; i++)
            number = call(number);
        const double each = (now() - start) / BATCH;
        if (number != BATCH)
            errx(1, "the calls gave %ld", number);
        best = each < best ? each : best;
    }
    return best;
}

static double measure(const char *way)
{
    if (strcmp(way, "wrpkru") == 0) {
        take_key();
        return fastest(wrpkru);
    }
    if (strcmp(way, "domain") == 0) {
        entry = lz_domain_find("bench", "successor");
        if (entry < 0)
            errx(1, "no domain: %s", strerror((int)-entry));
        return fastest(domain);
    }
    if (strcmp(way, "process") == 0) {
        start_process();
        return fastest(process);
    }
    if (strcmp(way, "plain") != 0)
        errx(2, "usage: bench-crossing plain|wrpkru|domain|process");
    return fastest(plain);
}

int main(int argc, char **argv)
{
    printf("%.1f\n", measure(argc == 2 ? argv[1] : ""));
    return 0;
}
