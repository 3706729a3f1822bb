/* A site is patched while other threads are running it. Each round has a fresh one, across a cache line. */
#include "tests/behaviour/support/behaviour.h"

enum { THREADS = 3, CALLS = 100, SITE_SPACING = 128 };

/* ROUNDS copies of close(-1), a byte further along in each group of four, so that the border falls in
 * each place of the `mov`. */
__asm__(".pushsection .text\n.balign 128\nsites:\n"
        ".set .Lindex, 0\n.rept 24\n"
        ".skip 55 + .Lindex % 4, 0x90\n"
        ".cfi_startproc\nmov $-1, %edi\nmov $3, %eax\nsyscall\nret\n.cfi_endproc\n"
        ".balign 128\n.set .Lindex, .Lindex + 1\n.endr\n.popsection");
_Static_assert(ROUNDS == 24, "the number of sites above");
extern const char sites[];

static pthread_barrier_t all_ready;

static void *call_often(void *unused)
{
    long (*site)(void) = (long (*)(void))((uintptr_t)sites + this_round * SITE_SPACING);
    pthread_barrier_wait(&all_ready);
    for (int i = 0; i < CALLS; i++)
        CHECK(site() == -EBADF);
    return unused;
}

void behaviour(void)
{
    pthread_t threads[THREADS];
    CHECK(pthread_barrier_init(&all_ready, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(call_often, NULL);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    CHECK(pthread_barrier_destroy(&all_ready) == 0);
}
