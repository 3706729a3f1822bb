/* Stages, scans and installs code from a file or from memory. See code.h. */
#include "monitor/code/code.h"

#include "gate/call.h"
#include "monitor/code/fixup.h"
#include "monitor/code/names.h"
#include "monitor/code/readers.h"
#include "monitor/code/scan_cache.h"
#include "monitor/code/staging.h"
#include "monitor/core/procfs.h"
#include "monitor/core/space.h"
#include "monitor/reports/decision.h"
#include "monitor/reports/report.h"
#include "runtime/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

/* Fills in `file` but for its name, and makes the checks that the kernel makes of an executable mapping. */
static int64_t inspect(struct code_file *file, int32_t fd)
{
    struct statfs system = {0};
    const int64_t mode = AS_MONITOR(SYS_fcntl, fd, F_GETFL);
    file->open_to_write = (mode & O_ACCMODE) == O_RDWR;
    if (mode < 0 || (mode & O_PATH) != 0)
        return -EBADF;
    if ((mode & O_ACCMODE) != O_RDONLY && (mode & O_ACCMODE) != O_RDWR)
        return -EACCES;
    if (!S_ISREG(file->status.st_mode))
        return -ENODEV;
    if (file->status.st_nlink == 0 && !settings.jit) /* a memfd, for one */
        return code_refuse_generated();
    if (AS_MONITOR(SYS_fstatfs, fd, &system) < 0 || (system.f_flags & ST_NOEXEC) != 0)
        return -EPERM;
    file->file_system = (uint32_t)system.f_type;
    return 0;
}

static int64_t install(struct staging *staging, const struct region *region, const struct reader *tables)
{
    fixup_apply_all(staging, &region->functions, tables);
    return staging_install(staging, region);
}

int64_t code_from_file(uint64_t address, uint64_t size, int32_t fd, uint64_t offset,
                       const struct stat *status)
{
    struct code_file file;
    file.status = *status;
    int64_t result = inspect(&file, fd);
    if (result != 0)
        return result;
    const struct timespec changed = status->st_ctim;
    const struct code_identity identity = {
        status->st_dev, status->st_ino, status->st_size, changed.tv_sec, changed.tv_nsec, offset, size};
    /* Pages past the end of the file could not be scanned. */
    const uint64_t available = status->st_size - lesser(offset, status->st_size);
    /* A file that the cache knows needs no new verdict: whoever had it scanned may still have it mapped. */
    struct scan_result cached;
    const bool is_cached = !file.open_to_write && scan_cache_find(&identity, &cached);
    file.name_length = is_cached && cached.name[0] != '\0'
                           ? (int64_t)format(file.name, sizeof file.name, "%s", cached.name)
                           : descriptor_name(fd, file.name);
    const bool immutable = is_cached || (size <= page_up(available) && is_immutable(&file));
    struct region region = {address,
                            address + size,
                            REGION_CODE,
                            .from_file = true,
                            .origin = address - offset,
                            .name = names_keep(&file)};
    if (is_cached && scan_cache_map(&cached, fd, &region))
        return 0;

    const struct reader reader = file_reader(fd);
    struct staging staging;
    struct elf_file elf;
    struct elf_memory loaded;
    uint64_t linked = 0;
    const bool is_elf = elf_parse(&reader, &elf) && elf_code_address(&elf, offset, &linked);
    result = immutable && is_elf ? staging_of_file(&staging, address, size, fd, offset)
                                 : staging_read(&staging, address, size, fd, offset, lesser(size, available));
    if (result < 0)
        return result;
    if (is_cached && staging.from_file)
        staging_narrow(&staging, cached.pages, cached.page_count);
    if (is_elf) {
        function_tables_find(&elf, address - linked, &region.functions);
        elf_memory_init(&loaded, &elf, address - linked);
    }
    sites_forget(region.start, region.end);
    result = install(&staging, &region, is_elf ? &loaded.reader : &program_reader);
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
    region.staged = true;
    /* Taking write away first loses no store of another thread. */
    int64_t result = AS_MONITOR(SYS_mprotect, region.start, size, PROT_READ);
    if (result == 0)
        result = staging_of_memory(&staging, region.start, size);
    if (result == 0)
        result = install(&staging, &region, &program_reader);
    if (result < 0 && old->writable) {
        AS_MONITOR(SYS_mprotect, region.start, size, PROT_READ | PROT_WRITE);
        const struct region first = region_at(region.start, region.end);
        regions_set(&first); /* so that a store which has faulted meanwhile is tried again */
    }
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
