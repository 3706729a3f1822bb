/* A domain with a libc, for tests/programs/domain_libc.py, and with -DCALLER the program that calls it. */
#include <errno.h>
#include <lzbox/domain.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef CALLER
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static long constructed;
static _Thread_local long calls;

__attribute__((constructor)) static void construct(void)
{
    constructed++;
}

/* Returns how often this thread has called, if all else is right. */
long churn(long size)
{
    char *text = calloc(1, size + 32);
    const bool clear = text != NULL && text[size] == 0;
    if (clear)
        snprintf(memset(text, 'x', size + 1), 32, "%.1f", (double)size);
    const bool right = clear && strtol(text, NULL, 10) == size && constructed == 1;
    free(text);
    return right ? ++calls : -errno;
}

long first_number(void)
{
    char line[32] = "";
    FILE *file = fopen("number", "re");
    if (file == NULL)
        return -errno;
    const bool has_line = fgets(line, sizeof line, file) != NULL;
    return fclose(file) == 0 && has_line ? strtol(line, NULL, 10) : 0;
}

long say(long a, long b, long c, long d, long e, long f)
{
    return printf("%ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f);
}

/* The runtime has its own memmove. Returns how many sizes and overlaps it gets wrong. */
long wrong_moves(void)
{
    void *(*const volatile move)(void *, const void *, size_t) = memmove;
    long wrong = 0;
    for (size_t size = 0; size < 100; size++)
        for (size_t to = 0; to < 140; to++) {
            unsigned char bytes[256];
            for (size_t i = 0; i < sizeof bytes; i++)
                bytes[i] = (unsigned char)i;
            wrong += move(bytes + to, bytes + 40, size) != bytes + to;
            for (size_t i = 0; i < sizeof bytes; i++)
                wrong += bytes[i] != (i - to < size ? i - to + 40 : i);
        }
    return wrong;
}

long give_up(void)
{
    abort();
}

#else

#define CALL(function, a) lz_domain_call(lz_domain_find("lib", function), a, 0, 0, 0)

static pthread_barrier_t all_there;

static void *churn(void *unused)
{
    const long entry = lz_domain_find("lib", "churn");
    for (long i = 1; i <= 500; i++) {
        errno = (int)i;
        if (lz_domain_call(entry, i * i % 200000, 0, 0, 0) != i || errno != i)
            exit(1);
    }
    pthread_barrier_wait(&all_there); /* a later thread would go on with this one's variables */
    return unused;
}

int main(void)
{
    const long say = lz_domain_find("lib", "say");
    pthread_t threads[8];
    setvbuf(stdout, NULL, _IOLBF, 0);
    pthread_barrier_init(&all_there, NULL, 8);
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    printf("fits=%d\n", CALL("churn", 28 << 20) > 0 && CALL("churn", 28 << 20) > 0);
    printf("too large=%ld\n", CALL("churn", 33 << 20));
    printf("wrong=%ld\n", CALL("wrong_moves", 0));
    printf("number=%ld\n", CALL("first_number", 0));
    printf("hidden=%ld\n", CALL("malloc", 0) + CALL("_init", 0) + CALL("lz_libc_enter", 0));
    lz_domain_lend(say, 1);
    lz_domain_call6(say, 1, 2, 3, 4, 5, 6);
    printf("abort=%ld\n", CALL("give_up", 0));
    printf("reset=%ld\n", lz_domain_reset(say));
    printf("calls=%ld\n", CALL("churn", 1));
    return 0;
}
#endif
