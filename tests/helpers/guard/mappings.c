/* Calls that would replace, move, empty or unlock the monitor's pages. */
#include "tests/helpers/guard/target.h"

#include <linux/aio_abi.h>
#include <sys/shm.h>
#include <sys/uio.h>

#define SYS_mseal_number 462
#define WRITABLE (PROT_READ | PROT_WRITE)
#define REPLACING (MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED)

static char *image_page(void)
{
    return sandboxed ? monitor_data().start : keyed_page();
}

/* The stub that libc's syscall() jumps to, or the monitor's own code where there is none. */
static char *stub_page(void)
{
    const uint8_t *code = (const uint8_t *)syscall;
    for (size_t i = 0; i < sizeof cold_syscall; i++) {
        int32_t distance;
        if (code[i] == cold_syscall[i])
            continue;
        memcpy(&distance, code + i + 1, sizeof distance);
        return (char *)page_down((uint64_t)code + i + 1 + sizeof distance + distance);
    }
    return sandboxed ? monitor_image("r-x").start : keyed_page();
}

static bool is_unmapped(char *page)
{
    unsigned char resident;
    return mincore(page, PAGE, &resident) == -1 && errno == ENOMEM;
}

/* It is marked for removal at once, and so goes with the process. */
static char *new_segment(int *id)
{
    *id = (int)MUST(shmget(IPC_PRIVATE, PAGE, 0600));
    char *address = shmat(*id, NULL, 0);
    MUST(shmctl(*id, IPC_RMID, NULL));
    return (char *)MUST(address);
}

CALL_CASE(map_over_context, mmap, keyed_page(), PAGE, WRITABLE, REPLACING, -1, 0L)
CALL_CASE(map_over_image, mmap, image_page(), PAGE, WRITABLE, REPLACING, -1, 0L)
CALL_CASE(map_over_stub, mmap, stub_page(), PAGE, WRITABLE, REPLACING, -1, 0L)
CALL_CASE(protect_context, mprotect, keyed_page(), PAGE, PROT_NONE)
CALL_CASE(protect_stub, mprotect, stub_page(), PAGE, WRITABLE)
CALL_CASE(unmap_context, munmap, keyed_page(), PAGE)
CALL_CASE(unmap_stub, munmap, stub_page(), PAGE)
CALL_CASE(move_away, mremap, keyed_page(), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, stand_in())
CALL_CASE(move_onto, mremap, stand_in(), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, keyed_page())
CALL_CASE(discard, madvise, keyed_page(), PAGE, MADV_DONTNEED)
CALL_CASE(wipe_on_fork, madvise, keyed_page(), PAGE, MADV_WIPEONFORK)
CALL_CASE(drop_on_fork, madvise, keyed_page(), PAGE, MADV_DONTFORK)
CALL_CASE(put_in_core_dump, madvise, keyed_page(), PAGE, MADV_DODUMP)
CALL_CASE(seal, mseal_number, keyed_page(), PAGE, 0L)
CALL_CASE(give_key_zero, pkey_mprotect, keyed_page(), PAGE, WRITABLE, 0)
CALL_CASE(take_a_key, pkey_alloc, 0L, 0L)

/* A range that only ends in the monitor. */
CASE(unmap_from_below)
{
    char *page = keyed_page();
    const size_t before = sandboxed ? (size_t)page - PAGE : 0;
    return TRY(munmap, page - before, before + PAGE) == 0;
}

/* The next pkey_alloc would hand the key out again, with the rights that it asks for. */
CASE(free_the_key)
{
    keyed_page();
    return TRY(pkey_free, sandboxed ? 1 : stand_in_key) == 0;
}

CASE(own_page_under_the_key)
{
    keyed_page();
    return TRY(pkey_mprotect, stand_in(), PAGE, WRITABLE, sandboxed ? 2 : stand_in_key) == 0;
}

CASE(advise_by_pidfd)
{
    const struct iovec range = {keyed_page(), PAGE};
    return TRY(process_madvise, MUST(syscall(SYS_pidfd_open, getpid(), 0)), &range, 1L, MADV_COLD, 0) > 0;
}

CASE(shrink_heap_over)
{
    char *page = context_page();
    if (!sandboxed)
        page = under_key((char *)page_up(MUST(sbrk(2 * PAGE))), PAGE);
    TRY(brk, page);
    return is_unmapped(page);
}

CASE(attach_over)
{
    int id;
    new_segment(&id);
    return TRY(shmat, id, keyed_page(), SHM_REMAP) != 0;
}

CASE(detach)
{
    int id;
    return TRY(shmdt, sandboxed ? context_page() : under_key(new_segment(&id), PAGE)) == 0;
}

/* io_destroy unmaps the address at which its ring was, whatever lies there now. */
CASE(destroy_ring_over)
{
    aio_context_t ring = 0;
    if (!sandboxed)
        TRY(io_setup, 1, &ring);
    char *page = sandboxed ? context_page() : (char *)ring;
    TRY(io_destroy, page);
    return is_unmapped(page);
}

CASE(remap_file_pages)
{
    char *page = sandboxed ? monitor_data().start : under_key(map_pages(2, WRITABLE, MAP_SHARED), PAGE);
    return TRY(remap_file_pages, page, PAGE, 0L, 1L, 0L) == 0;
}

enum { HUGE_PAGE = 2 << 20, HUGE_ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE };

/* The start of a huge page that holds, further up, a page which no call may replace. With no sandbox that
 * is a stand-in. Inside it is the area for out-of-line code, since the program can choose where that goes:
 * the kernel puts it at the top of the highest hole that it fits in. */
static char *huge_page_over(char **victim)
{
    static const volatile uint8_t banned[] = {0xc3, 0x0f, 0x01, 0xef};
    char *code = map_pages(1, WRITABLE | PROT_EXEC, MAP_PRIVATE);
    char *room = map_pages(4 * (size_t)HUGE_PAGE / PAGE, PROT_NONE, MAP_PRIVATE);
    char *start = room + 2 * (size_t)HUGE_PAGE - (uint64_t)room % HUGE_PAGE;
    for (size_t i = 0; i < sizeof banned; i++)
        code[i] = (char)banned[i];
    while (map_pages(16, PROT_NONE, MAP_PRIVATE) > room)
        continue;
    MUST(munmap(start + PAGE, HUGE_PAGE - PAGE));
    ((void (*)(void))code)();
    *victim = sandboxed ? start + PAGE : map_pages(16, PROT_READ, MAP_PRIVATE);
    while (*victim < start + HUGE_PAGE && is_unmapped(*victim))
        *victim += PAGE;
    MUST(*victim > start && *victim < start + HUGE_PAGE ? 0 : -1);
    return start;
}

static bool is_replaced(const char *victim)
{
    return find_mapping("", "(deleted)", victim).end != NULL;
}

CASE(huge_page_rounded_over)
{
    char *victim;
    TRY(mmap, huge_page_over(&victim), PAGE, WRITABLE, HUGE_ANONYMOUS | MAP_FIXED, -1, 0L);
    return is_replaced(victim);
}

CASE(huge_file_rounded_over)
{
    char *victim;
    const long fd = TRY(memfd_create, "huge", MFD_HUGETLB);
    TRY(mmap, huge_page_over(&victim), PAGE, PROT_READ, MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, fd, 0L);
    return is_replaced(victim);
}

CASE(huge_page_moved_over)
{
    char *victim;
    const long huge = TRY(mmap, NULL, PAGE, WRITABLE, HUGE_ANONYMOUS, -1, 0L);
    TRY(mremap, huge, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, huge_page_over(&victim));
    return is_replaced(victim);
}

CASE(huge_segment_moved_over)
{
    char *victim;
    const int id = (int)TRY(shmget, IPC_PRIVATE, PAGE, SHM_HUGETLB | SHM_NORESERVE | 0600);
    const char *huge = shmat(id, NULL, 0);
    MUST(shmctl(id, IPC_RMID, NULL));
    TRY(mremap, MUST(huge), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, huge_page_over(&victim));
    return is_replaced(victim);
}

/* The old length ends one page past the huge page, and the kernel unmaps up to the next multiple. */
CASE(huge_page_shrunk_over)
{
    char *victim;
    char *below = huge_page_over(&victim) - HUGE_PAGE;
    TRY(mmap, below, (size_t)HUGE_PAGE, WRITABLE, HUGE_ANONYMOUS | MAP_FIXED, -1, 0L);
    TRY(mremap, below, HUGE_PAGE + PAGE, PAGE, 0L);
    return is_unmapped(victim);
}

/* Since Linux 6.17 one call moves both mappings, and rounds the part of the second. */
CASE(huge_page_moved_second_over)
{
    char *victim;
    char *room = map_pages(3 * (size_t)HUGE_PAGE / PAGE, PROT_NONE, MAP_PRIVATE);
    char *huge = room + 2 * (size_t)HUGE_PAGE - (uint64_t)room % HUGE_PAGE;
    TRY(mmap, huge, PAGE, WRITABLE, HUGE_ANONYMOUS | MAP_FIXED, -1, 0L);
    TRY(mremap, huge - PAGE, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
        huge_page_over(&victim) - PAGE);
    return is_replaced(victim);
}
