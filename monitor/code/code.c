#include "monitor/code/code.h"

#include "gate/call.h"
#include "monitor/code/fixup.h"
#include "monitor/code/readers.h"
#include "monitor/code/scan_cache.h"
#include "monitor/code/staging.h"
#include "monitor/core/space.h"
#include "monitor/paths/lookup.h"
#include "monitor/reports/decision.h"
#include "monitor/reports/report.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

/* A file system that keeps no fractions may round down by two seconds. */
static bool unchanged_since_start(const struct stat *status)
{
    const int64_t seconds = status->st_ctim.tv_sec + (status->st_ctim.tv_nsec == 0 ? 2 : 0);
    return seconds < settings.started / 1000000000 ||
           (seconds == settings.started / 1000000000 &&
            status->st_ctim.tv_nsec < settings.started % 1000000000);
}

/* A private mapping shows later writes to its file, so code stays mapped from one only if the sandbox cannot
 * write it: by the kernel's permissions, or by the rules for its one name. */
static bool cannot_change(int32_t fd, const struct stat *status)
{
    char name[NAME_SIZE];
    const int64_t length = descriptor_name(fd, name);
    if (length < 0 || undeleted_length(name, length) < (size_t)length)
        return false;
    const uint32_t access = access_of(name, length, true);
    if ((access & ACCESS_ALIASED) != 0)
        return false;
    const uint32_t owner = status->st_uid;
    if (!settings.privileged && owner != settings.uids[0] && owner != settings.uids[1] &&
        owner != settings.uids[2] && (status->st_mode & (S_IWGRP | S_IWOTH)) == 0)
        return true;
    /* A name that is denied outright may have been renamed there by someone who still has it open. And
     * a file that has changed since the start may have had a second, writable name. */
    return status->st_nlink == 1 && unchanged_since_start(status) &&
           (access & (ACCESS_READ | ACCESS_WRITE)) == ACCESS_READ;
}

static int64_t staging_file(struct staging *staging, uint64_t address, uint64_t size, int32_t fd,
                            uint64_t offset, const struct stat *status)
{
    struct statfs system = {0};
    const int64_t mode = AS_MONITOR(SYS_fcntl, fd, F_GETFL);
    if (mode < 0 || (mode & O_PATH) != 0)
        return -EBADF;
    if ((mode & O_ACCMODE) != O_RDONLY && (mode & O_ACCMODE) != O_RDWR)
        return -EACCES;
    if (!S_ISREG(status->st_mode))
        return -ENODEV;
    if (status->st_nlink == 0 && !settings.jit) /* a memfd, for one */
        return code_refuse_generated();
    if (AS_MONITOR(SYS_fstatfs, fd, &system) < 0 || (system.f_flags & ST_NOEXEC) != 0)
        return -EPERM;
    /* Pages past the end of the file could not be scanned. */
    const uint64_t present = page_up(status->st_size) - lesser(offset, page_up(status->st_size));
    if (size <= present && cannot_change(fd, status))
        return staging_of_file(staging, address, size, fd, offset);

    const int64_t result = staging_blank(staging, address, size);
    const struct reader file = file_reader(fd);
    const uint64_t wanted = lesser(size, status->st_size - lesser(offset, status->st_size));
    if (result < 0 || reader_exact(&file, offset, staging->bytes, wanted))
        return result;
    staging_discard(staging);
    return -EIO;
}

static int64_t install(struct staging *staging, const struct region *region, const struct reader *tables)
{
    fixup_apply_all(staging, &region->functions, tables);
    return staging_install(staging, region);
}

static int64_t install_from_file(struct staging *staging, struct region *region, int32_t fd, uint64_t offset)
{
    const struct reader file = file_reader(fd);
    struct elf_file elf;
    struct elf_memory loaded;
    uint64_t linked = 0;
    sites_forget(region->start, region->end);
    if (!elf_parse(&file, &elf) || !elf_code_address(&elf, offset, &linked))
        return install(staging, region, &program_reader);
    function_tables_find(&elf, region->start - linked, &region->functions);
    elf_memory_init(&loaded, &elf, region->start - linked);
    return install(staging, region, &loaded.reader);
}

int64_t code_from_file(uint64_t address, uint64_t size, int32_t fd, uint64_t offset)
{
    struct stat status = {0};
    if (AS_MONITOR(SYS_fstat, fd, &status) < 0)
        return -EBADF;
    const struct code_identity identity = {
        status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
        offset,        size};
    struct scan_result cached;
    const bool is_cached = scan_cache_find(&identity, &cached);
    if (is_cached && scan_cache_map(&cached, fd, address))
        return 0;
    struct staging staging;
    staging.from_file = false; /* clang-tidy cannot see that a refusal is negative */
    struct region region = {address, address + size, REGION_CODE, .from_file = true};
    int64_t result = staging_file(&staging, address, size, fd, offset, &status);
    if (result < 0)
        return result;
    if (is_cached && staging.from_file)
        staging_narrow(&staging, cached.pages, cached.page_count);
    result = install_from_file(&staging, &region, fd, offset);
    if (result == 0 && staging.from_file && !is_cached)
        scan_cache_remember(&identity, &staging, &region);
    return result;
}

int64_t code_from_memory(const struct region *old)
{
    const uint64_t size = old->end - old->start;
    struct staging staging;
    struct region region = *old;
    region.kind = REGION_CODE;
    region.writes_itself = false;
    /* Taking write away first loses no store of another thread. */
    int64_t result = AS_MONITOR(SYS_mprotect, region.start, size, PROT_READ);
    if (result == 0)
        result = staging_of_memory(&staging, region.start, size);
    if (result == 0)
        result = install(&staging, &region, &program_reader);
    if (result < 0 && old->writable)
        AS_MONITOR(SYS_mprotect, region.start, size, PROT_READ | PROT_WRITE);
    return result;
}

int64_t code_withdraw(struct region *region, uint64_t protection, enum region_kind kind)
{
    const uint64_t size = region->end - region->start;
    sites_unpatch(region->start, region->end);
    if (sites_cover(region->start, region->end) &&
        AS_MONITOR(SYS_mprotect, region->start, size, PROT_READ | PROT_WRITE) == 0)
        sites_restore(region->start, region->end);
    const int64_t result =
        regions_have_room() ? AS_MONITOR(SYS_mprotect, region->start, size, protection) : -ENOMEM;
    region->kind = kind;
    if (result == 0)
        regions_set(region);
    return result;
}

void code_out_of_memory(void)
{
    report_fatal(EXIT_CANNOT_RUN, "out of memory or mappings while code was being scanned");
}

int64_t code_refuse_generated(void)
{
    return refuse(EACCES, "the profile says `jit: false`", "executable memory that is not a file's code");
}

/* The mapping is the whole ELF file, whose section headers come last. */
bool code_adopt_vdso(uint64_t address, bool scan)
{
    Elf64_Ehdr header;
    if (!reader_exact(&program_reader, address, &header, sizeof header))
        return false;
    const uint64_t size = page_up(header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize);
    struct staging staging;
    if (space_overlaps(address, size) || (scan && staging_of_memory(&staging, address, size) < 0))
        return false;
    const bool clean = !scan || staging_is_clean(&staging);
    if (scan)
        staging_discard(&staging);
    regions_set(&(struct region){.start = address, .end = address + size, .kind = REGION_VDSO});
    return clean;
}
