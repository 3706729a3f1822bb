/* Replaces pages of executable shared memory by private copies, and puts them back. See shared.h. */
#include "monitor/code/shared.h"

#include "gate/call.h"
#include "monitor/code/code.h"
#include "monitor/code/site.h"
#include "monitor/code/staging.h"
#include "monitor/core/space.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <time.h>

#define COPIES_MAX 4096
#define WARM_UP 256 /* a process that enters shared code no more often than this has no need of copies */

/* The shared page of copies[i] waits at parked(i), where no call of the program's reaches it. */
static struct copy {
    uint64_t address; /* 0 in a free entry */
    uint64_t object, offset;
} copies[COPIES_MAX];
static uint32_t copies_used;

/* A bit for each object that has been mapped writable, by its hash. Code in any other comes from write(). */
static uint64_t written;

/* Memory that was made in the present era, since the last fork, is this process's alone. */
static uint32_t forks;
#define ERA (forks + 1)
static struct timespec era_began;

/* The kernel counts the processes that older memory has been forked to, until each has ended or called
 * execve, as the attachments of an empty System V segment. The segment is made for the first fork after
 * shared memory has become executable, so it does not cover the eras before `counted_from`. */
static bool has_code;
static uint32_t counted_from;         /* 0 while there is no segment */
static struct timespec counted_since; /* when that era began */
static int64_t counter;

static uint64_t parked(const struct copy *copy)
{
    return parking_start() + (copy - copies) * PAGE;
}

static bool is_ours_alone(const struct region *region)
{
    struct shmid_ds status = {0};
    return region->era == ERA ||
           (counted_from != 0 && region->era >= counted_from &&
            AS_MONITOR(SYS_shmctl, counter, IPC_STAT, &status) == 0 && status.shm_nattch == 1);
}

static bool is_later(struct statx_timestamp birth, struct timespec moment)
{
    return birth.tv_sec > moment.tv_sec || (birth.tv_sec == moment.tv_sec && birth.tv_nsec > moment.tv_nsec);
}

/* A file without a name, such as a memfd, may still be open in a process that was forked after its birth.
 * The time of birth is coarse, and so errs towards an earlier era. */
static uint32_t era_of_file(int32_t fd)
{
    struct statx status = {0};
    if (ERA == 1 || counted_from == 1)
        return 1;
    AS_MONITOR(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_BTIME, &status);
    if (is_later(status.stx_btime, era_began))
        return ERA;
    return counted_from < ERA && is_later(status.stx_btime, counted_since) ? counted_from : 0;
}

void shared_identify(struct region *region, int32_t fd, const struct stat *status)
{
    static uint64_t anonymous;
    const uint64_t identity = fd < 0 ? ++anonymous : status->st_dev << 40 ^ status->st_ino;
    region->object = identity * UINT64_C(0x9e3779b97f4a7c15);
    region->era = fd < 0 ? ERA : status->st_nlink == 0 ? era_of_file(fd) : 0;
}

static uint64_t bit_of(uint64_t object)
{
    return UINT64_C(1) << (object >> 58);
}

/* Sets or lifts the write protection in each writable mapping of a page. A change to the list moves its
 * regions about, so the search starts again after each. */
static bool protect_views(uint64_t object, uint64_t offset, bool protect)
{
    size_t cursor = 0;
    for (const struct region *view; (view = regions_of_object(object, &cursor)) != NULL;) {
        const uint64_t address = view->origin + offset;
        if (!view->writable || view->write_protected == protect || view->kind == REGION_CODE ||
            address < view->start || address >= view->end)
            continue;
        struct region page = region_at(address, address + PAGE);
        page.write_protected = protect;
        if (code_withdraw(&page, PROT_READ | (protect ? 0 : PROT_WRITE), page.kind) < 0)
            return false;
        cursor = 0;
    }
    return true;
}

/* A system call that writes into a protected page fails, so the protection ends with the page's last copy. */
static void release_views(uint64_t object, uint64_t offset)
{
    for (const struct copy *copy = copies; copy < copies + copies_used; copy++)
        if (copy->offset == offset && copy->object == object && copy->address != 0)
            return;
    protect_views(object, offset, false);
}

static void put_back(struct copy *copy)
{
    struct region page = region_at(copy->address, copy->address + PAGE);
    copy->address = 0;
    if (page.object != copy->object) /* the program has raced with itself, and something else lies there */
        return;
    sites_unpatch(page.start, page.end);
    if (AS_MONITOR(SYS_mremap, parked(copy), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page.start) < 0)
        code_out_of_memory();
    sites_forget(page.start, page.end);
    page.kind = REGION_PENDING;
    page.staged = false;
    page.write_protected = page.writable; /* as it was parked */
    regions_set(&page);
    release_views(copy->object, copy->offset);
}

void shared_restore(uint64_t start, uint64_t end)
{
    if (copies_used == 0 || !regions_reach(start, end, REGION_CODE))
        return;
    for (struct copy *copy = copies; copy < copies + copies_used; copy++)
        if (copy->address != 0 && copy->address - start < end - start)
            put_back(copy);
}

void shared_announce(const struct region *region)
{
    has_code |= region->kind >= REGION_PENDING;
    if (!region->writable)
        return;
    written |= bit_of(region->object);
    const uint64_t offset = region->start - region->origin;
    for (struct copy *copy = copies; copy < copies + copies_used; copy++)
        if (copy->offset - offset < region->end - region->start && copy->object == region->object &&
            copy->address != 0)
            put_back(copy);
}

void shared_before_fork(void)
{
    shared_restore(0, UINT64_MAX);
    if (has_code && counted_from == 0) {
        counter = AS_MONITOR(SYS_shmget, IPC_PRIVATE, PAGE, 0400);
        if (AS_MONITOR(SYS_shmat, counter, parked(copies + COPIES_MAX), SHM_RDONLY) >= 0)
            counted_from = ERA;
        counted_since = era_began;
        AS_MONITOR(SYS_shmctl, counter, IPC_RMID);
    }
    forks++;
    AS_MONITOR(SYS_clock_gettime, CLOCK_REALTIME, &era_began);
}

static struct copy *free_entry(void)
{
    static uint32_t evicted;
    for (struct copy *copy = copies; copy < copies + copies_used; copy++)
        if (copy->address == 0)
            return copy;
    if (copies_used < COPIES_MAX)
        return &copies[copies_used++];
    struct copy *copy = &copies[evicted++ % COPIES_MAX];
    put_back(copy);
    return copy;
}

bool shared_copy(const struct region *page)
{
    static uint64_t entries;
    if ((written & bit_of(page->object)) == 0 || ++entries <= WARM_UP || !is_ours_alone(page))
        return false;
    const uint64_t offset = page->start - page->origin;
    struct copy *copy = free_entry();
    struct region region = *page;
    struct staging staging;
    region.kind = REGION_CODE;
    region.write_protected = false;
    /* With an old size of 0, mremap maps a shared page a second time. */
    if (protect_views(page->object, offset, true) &&
        AS_MONITOR(SYS_mremap, page->start, 0, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, parked(copy)) >= 0 &&
        staging_of_memory(&staging, page->start, PAGE) == 0 && staging_install_if_clean(&staging, &region)) {
        *copy = (struct copy){page->start, page->object, offset};
        return true;
    }
    AS_MONITOR(SYS_munmap, parked(copy), PAGE);
    region = region_at(page->start, page->end);
    region.kind = REGION_XOL;
    regions_set(&region);
    release_views(page->object, offset);
    return false;
}
