/*
 * Usage: bench-crossing
 * plain|wrpkru|domain|confined|process|syscall|domain-syscall|parse|parse-confined|parse-process Prints the
 * nanoseconds that one call and return takes, in the fastest of many batches. The last three call the parser
 * of examples/xml on 100 KiB.
 */
#include "examples/xml/confined.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 1000, PARSE_BATCH = 2, BATCHES = 200, DOCUMENT_SIZE = 100 << 10 };

static long entry;
static uint32_t closed, opened;
static int there[2], back[2];
static char *document; /* shared with the other process, which so needs no copy */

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

static long own_syscall(long number)
{
    return number + (getppid() > 0);
}

static long parse(long number)
{
    return number + (summarize(document, DOCUMENT_SIZE, &(struct summary){0}) == 0);
}

static long parse_confined(long number)
{
    return number + (summarize_confined(document, DOCUMENT_SIZE, &(struct summary){0}) == 0);
}

static void write_document(void)
{
    static const char item[] =
        "<book year=\"1968\"><title>Fundamental Algorithms</title>A classic &amp; a long one.</book>\n";
    document = mmap(NULL, DOCUMENT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (document == MAP_FAILED)
        err(1, "mmap");
    char *end = stpcpy(memset(document, ' ', DOCUMENT_SIZE), "<books>");
    while (end + 2 * sizeof item < document + DOCUMENT_SIZE)
        end = stpcpy(end, item);
    *stpcpy(end, "</books>") = ' ';
}

static void find(const char *name, const char *function)
{
    entry = lz_domain_find(name, function);
    if (entry < 0)
        errx(1, "no domain: %s", strerror((int)-entry));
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
static void start_process(long (*serve)(long))
{
    const pid_t child = pipe(there) == 0 && pipe(back) == 0 ? fork() : -1;
    if (child < 0)
        err(1, "starting the other process");
    if (child > 0)
        return;
    close(there[1]);
    for (long number = 0; read(there[0], &number, sizeof number) > 0;)
        if (write(back[1], &(long){serve(number)}, sizeof number) < 0)
            break;
    _exit(0);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline __attribute__((always_inline)) double fastest(long (*call)(long), int size)
{
    double best = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        long number = 0;
        const double start = now();
        for (int i = 0; i < size; i++)
            number = call(number);
        const double each = (now() - start) / size;
        if (number != size)
            errx(1, "the calls gave %ld", number);
        best = each < best ? each : best;
    }
    return best;
}

static double measure(const char *way)
{
    if (strcmp(way, "wrpkru") == 0) {
        take_key();
        return fastest(wrpkru, BATCH);
    }
    if (strcmp(way, "domain") == 0 || strcmp(way, "confined") == 0 || strcmp(way, "domain-syscall") == 0) {
        find(*way == 'c' ? "confined" : "bench", strchr(way, '-') != NULL ? "with_syscall" : "successor");
        return fastest(domain, BATCH);
    }
    if (strcmp(way, "process") == 0) {
        start_process(plain);
        return fastest(process, BATCH);
    }
    if (strcmp(way, "plain") == 0)
        return fastest(plain, BATCH);
    if (strcmp(way, "syscall") == 0)
        return fastest(own_syscall, BATCH);
    write_document();
    if (strcmp(way, "parse") == 0)
        return fastest(parse, PARSE_BATCH);
    if (strcmp(way, "parse-confined") == 0)
        return fastest(parse_confined, PARSE_BATCH);
    if (strcmp(way, "parse-process") != 0)
        errx(2, "unknown way '%s'", way);
    start_process(parse);
    return fastest(process, PARSE_BATCH);
}

int main(int argc, char **argv)
{
    printf("%.1f\n", measure(argc == 2 ? argv[1] : ""));
    return 0;
}
