/* The calls that make, move and remove mappings, under the rules of change.h. */
#include "monitor/calls/memory.h"

#include "monitor/calls/change.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/mdwe.h"
#include "monitor/code/code.h"
#include "monitor/code/function_hooks.h"
#include "monitor/code/huge.h"
#include "monitor/code/shared.h"
#include "monitor/code/stub.h"
#include "monitor/core/pin.h"
#include "monitor/core/space.h"

#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#define PLACEMENT_FLAGS (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT | MAP_NORESERVE)
#define DEV_ZERO 0x105 /* /dev/zero: major 1, minor 5 */

static int64_t map_code(uint64_t address, uint64_t size, uint64_t flags, int32_t fd, uint64_t offset,
                        const struct stat *status)
{
    const bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED;
    const int64_t placed = fixed ? (int64_t)address
                                 : AS_MONITOR(SYS_mmap, address, size, PROT_NONE,
                                              MAP_PRIVATE | MAP_ANONYMOUS | (flags & PLACEMENT_FLAGS), -1, 0);
    const int64_t result = placed < 0 ? placed : code_from_file(placed, size, fd, offset, status);
    if (result == 0)
        function_hooks_place(placed, size, fd, offset);
    if (placed >= 0 && result < 0 && !fixed && AS_MONITOR(SYS_munmap, placed, size) == 0)
        unlist(placed, size);
    return result < 0 ? result : placed;
}

static bool is_shared(uint64_t flags)
{
    return (flags & MAP_TYPE) == MAP_SHARED || (flags & MAP_TYPE) == MAP_SHARED_VALIDATE;
}

/* Maps all but a file's code, with code_lock held. `status` is set for a file that is to be shared. */
static int64_t map_listed(uint64_t address, uint64_t size, uint64_t protection, uint64_t flags, int32_t fd,
                          uint64_t offset, const struct stat *status)
{
    struct statfs system = {0};
    const bool executable = (protection & PROT_EXEC) != 0;
    if (executable && (flags & MAP_ANONYMOUS) == 0 && AS_MONITOR(SYS_fstatfs, fd, &system) == 0 &&
        (system.f_flags & ST_NOEXEC) != 0)
        return -EPERM;
    int64_t result = check_generated(protection);
    if (result == 0)
        result = AS_MONITOR(SYS_mmap, address, size, real_protection(protection), flags, fd, offset);
    if (result < 0)
        return result;
    struct region region = {result, result + size,
                            executable         ? REGION_PENDING
                            : is_shared(flags) ? REGION_SHARED
                                               : REGION_PLAIN,
                            .writable = (protection & PROT_WRITE) != 0};
    if (is_shared(flags)) {
        shared_identify(&region, flags & MAP_ANONYMOUS ? -1 : fd, status);
        region.origin = result - offset;
    }
    relist(&region);
    if (is_shared(flags))
        shared_announce(&region);
    return result;
}

/* Pins the file, and rounds `*size` as the kernel will. Takes the lock for huge pages. */
static int64_t measure(struct change *change, struct pin *file, struct stat *status, uint64_t *size,
                       uint64_t flags, int32_t fd)
{
    uint64_t page = PAGE;
    if ((flags & MAP_ANONYMOUS) == 0) {
        if (fd < 0 || pin_use(file, fd) < 0 || AS_MONITOR(SYS_fstat, fd, status) < 0)
            return -EBADF;
        page = huge_size_of_file(fd, status);
    }
    if (page > PAGE || (flags & MAP_HUGETLB) != 0) {
        change_begin(change, 0, 0, true);
        huge_expect();
        page = flags & MAP_ANONYMOUS ? huge_size_of_flags(flags) : page;
    }
    *size = (*size + page - 1) & ~(page - 1);
    return 0;
}

int64_t memory_map(uint64_t address, uint64_t size, uint64_t protection, uint64_t flags, int32_t fd,
                   uint64_t offset)
{
    const bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
    const bool replaces = fixed && (flags & MAP_FIXED_NOREPLACE) == 0;
    if (!is_range(fixed ? address : 0, size) || offset % PAGE != 0) {
        /* A call without a length maps nothing, and gives the errors that the kernel finds first. */
        const int64_t first = AS_MONITOR(SYS_mmap, 0, 0, PROT_NONE, flags, fd, offset);
        const bool too_large = size >= USER_END || (size != 0 && address % PAGE == 0 && offset % PAGE == 0);
        return first == -EINVAL && too_large ? -ENOMEM : first;
    }
    PIN(file);
    CHANGE(change);
    struct stat status;
    status.st_mode = 0;
    size = page_up(size);
    /* Most of a loader's calls need nothing of the file: huge pages cannot go to such an address. */
    const bool plain =
        fixed && address % HUGE_PAGE_MIN != 0 && (protection & PROT_EXEC) == 0 && !is_shared(flags);
    int64_t result = plain && (flags & MAP_ANONYMOUS) == 0
                         ? (fd < 0 ? -EBADF : pin_use(&file, fd))
                         : measure(&change, &file, &status, &size, flags, fd);
    if (result == 0 && space_overlaps(address, size) && (flags & MAP_FIXED_NOREPLACE) != 0)
        result = -EEXIST;
    if (result == 0 && mdwe_denies(protection, true))
        result = -EACCES;
    if (result == 0)
        result = change_begin(&change, replaces ? address : 0, replaces ? size : 0,
                              (protection & PROT_EXEC) != 0 || is_shared(flags));
    if (result < 0)
        return result;
    /* Loaders pass MAP_DENYWRITE, which the kernel ignores. */
    if (!fixed && address == 0 && (flags & MAP_DENYWRITE) != 0)
        address = stub_hint(size);
    if (!fixed && space_overlaps(address, size))
        address = 0;
    if (!change.locked)
        return AS_MONITOR(SYS_mmap, address, size, protection, flags, fd, offset);
    const bool is_code = (protection & (PROT_EXEC | PROT_WRITE)) == PROT_EXEC &&
                         (flags & (MAP_TYPE | MAP_ANONYMOUS)) == MAP_PRIVATE &&
                         !(S_ISCHR(status.st_mode) && status.st_rdev == DEV_ZERO);
    return is_code ? map_code(address, size, flags, fd, offset, &status)
                   : map_listed(address, size, protection, flags, fd, offset, &status);
}

/* A shared mapping is made under code_lock. Reading its pages in can take long, so that comes afterwards. */
static __attribute__((noinline)) int64_t map_checked(const struct call *call)
{
    const uint64_t flags = call->arg[3];
    const bool later = is_shared(flags) && (flags & (MAP_POPULATE | MAP_NONBLOCK)) == MAP_POPULATE;
    const int64_t result =
        memory_map(call->arg[0], call->arg[1], call->arg[2], later ? flags & ~(uint64_t)MAP_POPULATE : flags,
                   int_arg(call, 4), call->arg[5]);
    if (later && result >= 0)
        AS_PROGRAM(SYS_madvise, result, call->arg[1], MADV_POPULATE_READ);
    return result;
}

static __attribute__((noinline)) int64_t unmap_checked(const struct call *call)
{
    CHANGE(change);
    int64_t result = is_range(call->arg[0], call->arg[1])
                         ? change_begin(&change, call->arg[0], call->arg[1], false)
                         : -EINVAL;
    if (result == 0)
        result = AS_MONITOR(SYS_munmap, call->arg[0], call->arg[1]);
    if (result == 0 && change.locked)
        unlist(call->arg[0], call->arg[1]);
    return result;
}

/* An allocator's calls end in tail calls, since each frame that spans a system call costs a mispredicted
 * return. They skip no check: for these, change_begin would take no lock. */
int64_t sys_mmap(const struct call *call)
{
    if (!settings.jit || call->arg[0] != 0 || (call->arg[2] & PROT_EXEC) != 0 ||
        (call->arg[3] & ~(uint64_t)(MAP_NORESERVE | MAP_STACK)) != (MAP_PRIVATE | MAP_ANONYMOUS))
        return map_checked(call);
    return AS_MONITOR(SYS_mmap, 0, call->arg[1], call->arg[2], call->arg[3], -1, call->arg[5]);
}

int64_t sys_munmap(const struct call *call)
{
    const uint64_t address = call->arg[0];
    const uint64_t size = page_up(call->arg[1]);
    if (!settings.jit || !is_range(address, size) || space_overlaps(address, size) ||
        regions_reach(address, address + size, REGION_SHARED))
        return unmap_checked(call);
    return AS_MONITOR(SYS_munmap, address, size);
}

/* mremap has put the range from `start` to `end` at `to`. It may span several mappings, and the last takes
 * any growth up to `size`. */
static void relist_moved(uint64_t start, uint64_t end, uint64_t to, uint64_t size)
{
    FOR_REGIONS (part, start, end) {
        struct region moved = part.object != 0 ? part : (struct region){0};
        moved.start = to + (part.start - start);
        moved.end = to + (part.end < end ? part.end - start : size);
        moved.origin += part.object != 0 ? to - start : 0;
        relist(&moved);
        if (moved.object != 0)
            shared_announce(&moved);
    }
}

/* Code that moved or grew would have new neighbours or new bytes. The lock keeps it from appearing meanwhile.
 */
int64_t sys_mremap(const struct call *call)
{
    const uint64_t address = call->arg[0];
    const uint64_t flags = call->arg[3];
    uint64_t target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? call->arg[4] : 0;
    if (!is_range(address, greater(call->arg[1], 1)) || !is_range(target, call->arg[2]))
        return -EINVAL;
    CHANGE(change);
    change_begin(&change, 0, 0, true);
    const uint64_t size = call->arg[1] == 0 ? 0 : huge_end(address, call->arg[1]) - address;
    /* The kernel refuses to make a mapping of huge pages larger. */
    const uint64_t new_size =
        page_up(call->arg[2]) > size ? page_up(call->arg[2]) : huge_end(address, call->arg[2]) - address;
    if ((flags & MREMAP_FIXED) == 0 && space_overlaps(target, new_size))
        target = 0;
    int64_t result = change_begin(&change, target, flags & MREMAP_FIXED ? new_size : 0, true);
    /* Newer kernels leave the target as it is opposite a hole in the source, so code there might survive. */
    if (result == 0 && change.end > target && regions_reach(target, change.end, REGION_CODE))
        result = refuse_range(target, "it is code");
    if (result == 0)
        result = change_begin(&change, address, greater(size, 1), true);
    if (result < 0)
        return result;
    FOR_REGIONS (part, change.start, change.end)
        if (part.kind >= REGION_PENDING && (part.object == 0 || part.kind >= REGION_CODE))
            return refuse_range(address, "it is code");
    lift_write_protection(&change);
    result = AS_MONITOR(SYS_mremap, address, call->arg[1], call->arg[2], flags, target);
    if (result < 0)
        return result;
    /* The kernel may have rounded less than was checked, and code beyond the real end must stay listed. */
    const uint64_t kept =
        regions_reach(result, result + new_size, REGION_CODE) ? page_up(call->arg[2]) : new_size;
    relist_moved(address, lesser(change.end, address + kept), result, kept);
    const uint64_t left = (uint64_t)result == address ? lesser(kept, size) : 0;
    if ((flags & MREMAP_DONTUNMAP) == 0)
        unlist(address + left, size - left);
    return result;
}

/* Shrinking unmaps whatever has been put in the heap. A refusal returns the break as it is. */
int64_t sys_brk(const struct call *call)
{
    lock(&code_lock);
    const uint64_t wanted = call->arg[0];
    const uint64_t before = page_up(program_heap.end);
    const bool allowed = wanted >= program_heap.start && wanted < USER_END &&
                         !space_overlaps(program_heap.start, page_up(wanted) - program_heap.start) &&
                         !regions_reach(page_up(wanted), before, REGION_STUBS);
    if (allowed)
        shared_restore(page_up(wanted), before);
    const uint64_t after = program_heap.end = AS_MONITOR(SYS_brk, allowed ? wanted : 0);
    if (regions_reach(page_up(after), before, REGION_SHARED))
        unlist(page_up(after), before - page_up(after));
    unlock(&code_lock);
    return (int64_t)after;
}
