/* Finds the size of huge pages by the alignment that the kernel demands. See huge.h. */
#include "monitor/code/huge.h"

#include "gate/call.h"
#include "monitor/core/space.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/statfs.h>

/* x86-64 has these two sizes. */
#define LARGE HUGE_PAGE_MIN
#define GIANT (UINT64_C(1) << 30)
#define SIZE_FLAGS ((uint64_t)MAP_HUGE_MASK << MAP_HUGE_SHIFT)

static bool expected; /* guarded by code_lock */

uint64_t huge_size_of_file(int32_t fd, const struct stat *status)
{
    struct statfs system = {.f_type = HUGETLBFS_MAGIC};
    if ((uint64_t)status->st_blksize >= LARGE)
        AS_MONITOR(SYS_fstatfs, fd, &system);
    return (uint64_t)status->st_blksize >= LARGE && system.f_type == HUGETLBFS_MAGIC
               ? (uint64_t)status->st_blksize
               : PAGE;
}

/* The default size is a boot option. The staging area is free while code_lock is held. */
uint64_t huge_size_of_flags(uint64_t flags)
{
    const int64_t trial = AS_MONITOR(SYS_mmap, space_start() + LARGE, PAGE, PROT_NONE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE |
                                         MAP_FIXED_NOREPLACE | (flags & SIZE_FLAGS),
                                     -1);
    if (trial >= 0)
        AS_MONITOR(SYS_munmap, trial, LARGE);
    return trial >= 0 ? LARGE : GIANT;
}

void huge_expect(void)
{
    expected = true;
}

/* An mremap that keeps the size does nothing, but fails in the middle of a huge page. */
static bool is_inside_page(uint64_t address)
{
    return AS_MONITOR(SYS_mremap, address, PAGE, PAGE) == -EINVAL;
}

uint64_t huge_end(uint64_t address, uint64_t size)
{
    const uint64_t last = address + size - 1;
    uint64_t page = PAGE;
    /* The first page decides. Since Linux 6.17 one call can move several mappings, and then the last does. */
    for (uint64_t at = address, i = 0; expected && i < 2; at = last, i++)
        if (is_inside_page(at / LARGE * LARGE + PAGE))
            page = greater(page, is_inside_page(at / GIANT * GIANT + LARGE) ? GIANT : LARGE);
    return (last / page + 1) * page;
}
