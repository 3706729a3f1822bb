/* Races mremap with a thread that swaps a huge page for small ones, so that the monitor rounds a length which
 * the kernel does not. The result lies just below a page of code. Exits with 0 if mremap still refuses to
 * touch that page, which shows that the monitor still knows it as code. */
#include "runtime/page.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define HUGE_PAGE (UINT64_C(2) << 20)

enum { NO_HUGE_PAGES = 100, NOT_STEERED, FORGOTTEN };
enum { MOVES = 300, TRIES = 30000 };

static char *source;
static atomic_bool done;

static bool map_source(int flags)
{
    return mmap(source, HUGE_PAGE, PROT_READ, ANONYMOUS | MAP_FIXED | flags, -1, 0) == source;
}

static void *swap(void *unused)
{
    for (uint32_t round = 0; !done; round++) {
        map_source(MAP_HUGETLB);
        for (volatile uint32_t wait = round % 64 * 500; wait > 0; wait--)
            continue;
        map_source(0);
    }
    return unused;
}

int main(void)
{
    char *room = mmap(NULL, 4 * HUGE_PAGE, PROT_NONE, ANONYMOUS, -1, 0);
    source = room + HUGE_PAGE - (uintptr_t)room % HUGE_PAGE;
    char *code =
        mmap(source + 2 * HUGE_PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, ANONYMOUS | MAP_FIXED, -1, 0);
    char *hole = code - 2 * PAGE;
    pthread_t thread;
    if (!map_source(MAP_HUGETLB))
        return NO_HUGE_PAGES;
    *code = (char)0xc3;
    ((void (*)(void))(uintptr_t)code)();
    pthread_create(&thread, NULL, swap, NULL);
    while ((char *)mmap(NULL, 2 * PAGE, PROT_NONE, ANONYMOUS, -1, 0) > room)
        continue;
    munmap(hole, 2 * PAGE);

    uint32_t moves = 0;
    for (uint32_t tries = 0; tries < TRIES && moves < MOVES; tries++) {
        char *moved = mremap(source, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
        if (moved == MAP_FAILED || moved == source)
            continue;
        moves += moved == hole;
        munmap(moved, 2 * PAGE);
    }
    done = true;
    pthread_join(thread, NULL);
    return mremap(code, PAGE, PAGE, 0) == code ? FORGOTTEN : moves == 0 ? NOT_STEERED : 0;
}
