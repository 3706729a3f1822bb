/* The calls that change the address space.
 *
 * None may reach the monitor or a stub, with its range rounded as the kernel rounds it. None passes PROT_EXEC
 * to the kernel: only monitor/code does, for bytes that it has scanned. A call that meets nothing in the list
 * of regions takes no lock; any other holds code_lock until the list agrees with the kernel again. */
#include "monitor/calls/memory.h"

#include "monitor/calls/handlers.h"
#include "monitor/calls/mdwe.h"
#include "monitor/code/code.h"
#include "monitor/code/function_hooks.h"
#include "monitor/code/huge.h"
#include "monitor/code/shared.h"
#include "monitor/code/stub.h"
#include "monitor/core/pin.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "monitor/reports/decision.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#define USER_END (UINT64_C(1) << 56)
#define PROTECTIONS (PROT_READ | PROT_WRITE | PROT_EXEC)
#define PLACEMENT_FLAGS (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT | MAP_NORESERVE)
#define STACK_RUN_MAX (UINT64_C(128) << 20) /* the least gap that the kernel leaves below the stack */
#define SEGMENT_OBJECT 1                    /* System V segments need not be told apart */
#define DEV_ZERO 0x105                      /* /dev/zero: major 1, minor 5 */
#define ADVICE_DONTNEED_LOCKED 24
#define ADVICE_COLLAPSE 25 /* the last before hardware poison, which is refused */
#define ADVICE_GUARD_INSTALL 102
#define ADVICE_GUARD_REMOVE 103

static bool is_range(uint64_t address, uint64_t size)
{
    return address % PAGE == 0 && size != 0 && size < USER_END && address < USER_END;
}

static int64_t refuse_range(uint64_t address, const char *why)
{
    return refuse(EPERM, why, "a change to the memory at 0x%lx", address);
}

/* A call in progress on a range. It holds code_lock, to the end of its scope, if the range meets anything
 * listed. */
struct change {
    uint64_t start, end;
    bool locked;
};

static void change_end(const struct change *change)
{
    if (change->locked)
        unlock(&code_lock);
}

#define CHANGE(name) __attribute__((cleanup(change_end))) struct change name = {0}

static int64_t change_begin(struct change *change, uint64_t address, uint64_t size, bool always_lock)
{
    change->start = address;
    change->end = address + page_up(size);
    if (space_overlaps(address, page_up(size)))
        return refuse_range(address, "it is the monitor's");
    /* A page that is wrongly listed as code gets run from a copy, which would defeat `jit: false`. */
    always_lock |= !settings.jit;
    if (!change->locked && (always_lock || regions_reach(change->start, change->end, REGION_SHARED))) {
        lock(&code_lock);
        change->locked = true;
    }
    if (!change->locked)
        return 0;
    if (regions_reach(change->start, change->end, REGION_STUBS))
        return refuse_range(address, "it is the monitor's");
    shared_restore(change->start, change->end);
    return 0;
}

/* Records that a call has replaced the range by `region`. Needs code_lock. */
static void relist(const struct region *region)
{
    regions_set(region);
    sites_forget(region->start, region->end);
}

static void unlist(uint64_t address, uint64_t size)
{
    relist(&(struct region){.start = address, .end = address + page_up(size)});
}

/* What the kernel is given. Memory that is to be scanned when it is first run gets no PROT_EXEC meanwhile. */
static uint64_t real_protection(uint64_t protection)
{
    return protection & PROT_EXEC ? PROT_READ | (protection & PROT_WRITE) : protection;
}

/* Returns 0 if memory that is not a file's code may get this protection. */
static int64_t check_generated(uint64_t protection)
{
    if ((protection & PROT_EXEC) == 0)
        return 0;
    return !settings.jit ? code_refuse_generated() : regions_have_room() ? 0 : -ENOMEM;
}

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
        shared_announce(&region);
    }
    relist(&region);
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

int64_t sys_mmap(const struct call *call)
{
    return memory_map(call->arg[0], call->arg[1], call->arg[2], call->arg[3], int_arg(call, 4), call->arg[5]);
}

static int64_t protect_shared(struct region *region, uint64_t protection)
{
    const int64_t result = check_generated(protection);
    region->writable = (protection & PROT_WRITE) != 0;
    region->write_protected = region->writes_itself = false;
    region->kind = protection & PROT_EXEC ? REGION_PENDING : REGION_SHARED;
    if (result == 0)
        shared_announce(region);
    return result < 0 ? result : code_withdraw(region, real_protection(protection), region->kind);
}

static int64_t give_execute(struct region *region, uint64_t protection)
{
    const bool writable = (protection & PROT_WRITE) != 0;
    if (region->kind >= REGION_PENDING && region->writable == writable)
        return 0;
    if (!settings.jit)
        return code_refuse_generated();
    region->writable = writable;
    if (region->kind == REGION_CODE && regions_have_room()) {
        regions_set(region);
        return 0;
    }
    /* The program has been changing a file's code, and is likely to run all of it again. */
    if (region->kind == REGION_DORMANT && !writable)
        return code_from_memory(region);
    return code_withdraw(region, real_protection(protection), REGION_PENDING);
}

static int64_t take_execute(struct region *region, uint64_t protection)
{
    if (region->kind < REGION_PENDING)
        return AS_MONITOR(SYS_mprotect, region->start, region->end - region->start, protection);
    region->writable = region->writes_itself = false;
    return code_withdraw(region, protection, region->from_file ? REGION_DORMANT : REGION_PLAIN);
}

/* Where the first hole in the range begins. MS_ASYNC does nothing but look for holes. */
static uint64_t mapped_end(uint64_t start, uint64_t end)
{
    while (start < end) {
        const uint64_t half = page_up((end - start) / 2);
        if (AS_MONITOR(SYS_msync, start, half, MS_ASYNC) == 0)
            start += half;
        else
            end = start + half - PAGE;
    }
    return start;
}

static int64_t protect_region(struct region region, uint64_t protection)
{
    if (mdwe_denies(protection, region.kind >= REGION_PENDING))
        return -EACCES;
    const int64_t result = (region.object != 0       ? protect_shared
                            : protection & PROT_EXEC ? give_execute
                                                     : take_execute)(&region, protection);
    return result == -EFAULT ? -EACCES : result;
}

static int64_t protect(uint64_t address, uint64_t size, uint64_t protection)
{
    if (!is_range(address, size))
        return address % PAGE != 0 ? -EINVAL : size == 0 ? 0 : -ENOMEM;
    if (mdwe_denies(protection, true))
        return -EACCES;
    if ((protection & (PROT_EXEC | PROT_GROWSDOWN | PROT_WRITE)) ==
        (PROT_EXEC | PROT_GROWSDOWN | PROT_WRITE)) {
        const int64_t result = protect(address, size, PROT_READ | PROT_WRITE | PROT_GROWSDOWN);
        return result < 0 ? result : memory_run_stack(address + page_up(size));
    }
    const bool executable = (protection & PROT_EXEC) != 0;
    CHANGE(change);
    int64_t result = change_begin(&change, address, size, executable);
    if (result < 0 || !change.locked)
        return result < 0 ? result : AS_MONITOR(SYS_mprotect, address, size, protection);
    if (executable && (protection & ~(uint64_t)PROTECTIONS) != 0)
        return -EINVAL;
    FOR_REGIONS (region, change.start, change.end) {
        result = protect_region(region, protection);
        /* The kernel has changed what lies before a hole, and that must be listed. */
        if (result == -ENOMEM && (region.end = mapped_end(region.start, region.end)) > region.start)
            protect_region(region, protection);
        if (result < 0)
            return result;
    }
    return 0;
}

/* A stack is written all the time, so it never becomes executable; its trampolines run out of line. */
int64_t memory_run_stack(uint64_t top)
{
    struct rlimit limit = {0};
    AS_MONITOR(SYS_getrlimit, RLIMIT_STACK, &limit);
    const uint64_t size = page_down(lesser(lesser(limit.rlim_cur, STACK_RUN_MAX), top));
    CHANGE(change);
    const int64_t result =
        settings.jit ? change_begin(&change, top - size, size, true) : code_refuse_generated();
    if (result == 0 && !regions_reach(top - size, top, REGION_CODE))
        regions_set(&(struct region){top - size, top, REGION_XOL, .writable = true, .writes_itself = true});
    return result;
}

int64_t sys_mprotect(const struct call *call)
{
    return protect(call->arg[0], call->arg[1], call->arg[2]);
}

int64_t sys_pkey_mprotect(const struct call *call)
{
    return int_arg(call, 3) == -1 || int_arg(call, 3) == 0 ? sys_mprotect(call) : -EINVAL;
}

/* The keys are the monitor's. */
int64_t sys_pkey_alloc(const struct call *call)
{
    (void)call;
    return -ENOSPC;
}

int64_t sys_pkey_free(const struct call *call)
{
    (void)call;
    return -EINVAL;
}

int64_t sys_munmap(const struct call *call)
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

/* Before a call that needs the mapping in one piece, or after which a fault could not lift the protection. */
static void lift_write_protection(const struct change *change)
{
    FOR_REGIONS (part, change->start, change->end)
        if (part.write_protected)
            protect_shared(&part, PROT_READ | PROT_WRITE | (part.kind >= REGION_PENDING ? PROT_EXEC : 0));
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
    struct region moved = region_at(address, address + 1);
    result = AS_MONITOR(SYS_mremap, address, call->arg[1], call->arg[2], flags, target);
    if (result < 0)
        return result;
    if (size != 0 && (flags & MREMAP_DONTUNMAP) == 0)
        unlist(address, size);
    moved.origin += result - address;
    moved.start = result;
    /* The kernel may have rounded less than was checked, and code beyond the real end must stay listed. */
    moved.end =
        result + (regions_reach(result, result + new_size, REGION_CODE) ? page_up(call->arg[2]) : new_size);
    if (moved.object != 0)
        shared_announce(&moved);
    else
        moved.kind = REGION_PLAIN;
    relist(&moved);
    return result;
}

/* No advice that passes can bring other bytes into code than zeros, or a file's own that were scanned. A
 * guard page cannot be read, and a neighbour that cannot be read counts as holding banned bytes. */
int64_t sys_madvise(const struct call *call)
{
    const uint32_t advice = int_arg(call, 2);
    if ((advice > ADVICE_COLLAPSE && advice != ADVICE_GUARD_INSTALL && advice != ADVICE_GUARD_REMOVE) ||
        !is_range(call->arg[0], greater(call->arg[1], 1)))
        return -EINVAL;
    CHANGE(change);
    int64_t result = change_begin(&change, call->arg[0], call->arg[1], false);
    if (result < 0)
        return result;
    /* In a child it would be a hole that is listed as code. */
    if (advice == MADV_DONTFORK && !settings.jit && regions_reach(change.start, change.end, REGION_PENDING))
        return refuse_range(change.start, "it is code");
    if (change.locked && advice == MADV_REMOVE) /* it writes zeros, with no fault */
        FOR_REGIONS (region, change.start, change.end)
            if (region.object != 0)
                shared_announce(&region);
    if (!change.locked || (advice != MADV_DONTNEED && advice != MADV_FREE &&
                           advice != ADVICE_DONTNEED_LOCKED && advice != ADVICE_GUARD_INSTALL))
        return pass(call);
    /* The program expects a file's code to come back, and it may be a copy. */
    FOR_REGIONS (region, change.start, change.end)
        if ((result == 0 || result == -ENOMEM) && !region.from_file) { /* the kernel goes on after a hole */
            const int64_t part = AS_MONITOR(SYS_madvise, region.start, region.end - region.start, advice);
            result = part < 0 ? part : result;
        }
    return result;
}

int64_t sys_mseal(const struct call *call)
{
    CHANGE(change);
    int64_t result = is_range(call->arg[0], greater(call->arg[1], 1))
                         ? change_begin(&change, call->arg[0], call->arg[1], true)
                         : -EINVAL;
    if (result == 0 && regions_reach(change.start, change.end, REGION_PENDING))
        result = refuse_range(change.start, "it is code");
    if (result == 0)
        lift_write_protection(&change);
    return result < 0 ? result : pass(call);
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

/* Without SHM_REMAP it replaces nothing, however the address and the size are rounded. With it, the segment's
 * size could not be checked without a race. */
int64_t sys_shmat(const struct call *call)
{
    const uint32_t flags = int_arg(call, 2);
    const uint64_t protection = (flags & SHM_RDONLY ? 0 : PROT_WRITE) | (flags & SHM_EXEC ? PROT_EXEC : 0);
    struct shmid_ds segment = {0};
    if ((flags & SHM_REMAP) != 0 || mdwe_denies(protection, true))
        return flags & SHM_REMAP ? -EINVAL : -EACCES;
    CHANGE(change);
    int64_t result = change_begin(&change, page_down(call->arg[1]), call->arg[1] != 0, true);
    huge_expect();
    if (result == 0)
        result = check_generated(protection);
    if (result == 0)
        result = AS_MONITOR(SYS_shmat, call->arg[0], call->arg[1], flags & ~SHM_EXEC);
    if (result < 0 || AS_MONITOR(SYS_shmctl, call->arg[0], IPC_STAT, &segment) < 0)
        return result;
    const uint64_t end = huge_end(result, segment.shm_segsz);
    if (!regions_reach(result, end, REGION_CODE))
        regions_set(&(struct region){result, end, flags & SHM_EXEC ? REGION_PENDING : REGION_SHARED,
                                     .writable = (flags & SHM_RDONLY) == 0, .object = SEGMENT_OBJECT,
                                     .origin = result});
    return result;
}

/* The kernel unmaps only the segment's own pages, which are never replaced by copies. */
int64_t sys_shmdt(const struct call *call)
{
    lock(&code_lock);
    const int64_t result = AS_MONITOR(SYS_shmdt, call->arg[0]);
    FOR_REGIONS (region, call->arg[0], USER_END) {
        if (result < 0 || region.object != SEGMENT_OBJECT || region.origin != call->arg[0] ||
            region.kind >= REGION_CODE)
            break;
        unlist(region.start, region.end - region.start);
    }
    unlock(&code_lock);
    return result;
}
