/* Which calls go into the stream, and which of their inputs two versions must have in common. Addresses,
 * padding and unused arguments differ between correct builds, so none of those is compared. */
#include "follow.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#define INET_ADDRESS_SIZE 8 /* struct sockaddr_in without its padding */

#define ROWS 512 /* no call has the last number, which stands for all greater ones */

/* What the table says of a call's arguments, kept from the first use. Threads that race store the same. */
static struct row {
    uint8_t kinds[6];
    _Atomic bool is_filled;
} rows[ROWS];

static uint64_t loader_start, loader_end;

void calls_find_loader(void)
{
    Elf64_Ehdr file;
    Elf64_Phdr segment;
    loader_start = lz_auxv(AT_BASE);
    if (loader_start == 0 || !lz_read(&file, loader_start, sizeof file))
        return;
    for (uint64_t i = 0; i < file.e_phnum; i++)
        if (lz_read(&segment, loader_start + file.e_phoff + i * sizeof segment, sizeof segment) &&
            segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
            loader_end = loader_start + segment.p_vaddr + segment.p_memsz;
}

bool calls_from_loader(void)
{
    const struct lz_registers *registers = lz_registers();
    return registers != NULL && registers->rip >= loader_start && registers->rip < loader_end;
}

/* Each version loads its own libraries. A program can jump into the loader, so only calls that change nothing
 * outside the process are let through for it. */
static bool loads_library(const struct lz_call *call)
{
    switch (call->number) {
    case SYS_openat:
        return (uint32_t)call->arg[2] == (O_RDONLY | O_CLOEXEC) && calls_from_loader();
    case SYS_mmap:
        return (call->arg[3] & MAP_TYPE) == MAP_PRIVATE && calls_from_loader();
    case SYS_access:
    case SYS_close:
    case SYS_fstat:
    case SYS_getcwd:
    case SYS_newfstatat:
    case SYS_pread64:
    case SYS_read:
    case SYS_readlink:
    case SYS_readlinkat:
        return calls_from_loader();
    default:
        return false;
    }
}

enum treatment calls_treatment(const struct lz_call *call)
{
    if (call->domain != 0 || loads_library(call))
        return UNSHARED;
    switch (call->number) {
    case SYS_mmap:
        return (call->arg[3] & MAP_ANONYMOUS) != 0 ? UNSHARED : SHARED;
    case SYS_shmat:
        return SHARED;
    case SYS_arch_prctl:
    case SYS_get_robust_list:
    case SYS_membarrier:
    case SYS_pkey_alloc:
    case SYS_pkey_free:
    case SYS_rseq:
    case SYS_set_robust_list:
    case SYS_sigaltstack:
        return UNSHARED;
    case SYS_rt_sigaction:
    case SYS_rt_sigreturn:
    case SYS_set_tid_address:
        return MIRRORED;
    default:
        break;
    }
    const uint32_t flags = lz_call_flags(call->number);
    return (flags & LZ_CHANGES_MAP) != 0                                      ? UNSHARED
           : (flags & (LZ_STARTS_TASK | LZ_ENDS_TASK | LZ_RUNS_PROGRAM)) != 0 ? MIRRORED
                                                                              : SHARED;
}

static const struct row *row_of(uint32_t number)
{
    struct row *row = &rows[lesser(number, ROWS - 1)];
    if (!row->is_filled) {
        for (uint32_t i = 0; i < 6; i++)
            row->kinds[i] = (uint8_t)lz_argument_kind((uint32_t)(row - rows), i);
        row->is_filled = true;
    }
    return row;
}

void calls_arguments(const struct lz_call *call, uint64_t arguments[6])
{
    const uint64_t *arg = call->arg;
    const uint32_t command = (uint32_t)arg[1];
    const struct row *row = row_of(call->number);
    for (uint32_t i = 0; i < 6; i++) {
        const bool is_narrow = row->kinds[i] == LZ_INT || row->kinds[i] == LZ_FD || row->kinds[i] == LZ_PID;
        arguments[i] = row->kinds[i] == LZ_LONG ? arg[i] : is_narrow ? (uint64_t)(int32_t)arg[i] : 0;
    }
    const uint32_t mode = call->number == SYS_open ? 2 : 3;
    if ((call->number == SYS_open || call->number == SYS_openat) && (arg[mode - 1] & O_CREAT) == 0)
        arguments[mode] = 0;
    if (call->number == SYS_futex || call->number == SYS_clone)
        memset(arguments + 2, 0, 4 * sizeof *arguments);
    if (call->number == SYS_fcntl &&
        (command == F_DUPFD || command == F_DUPFD_CLOEXEC || command == F_SETFD || command == F_SETFL))
        arguments[2] = (uint64_t)(int32_t)arg[2];
}

static uint64_t address_size(const struct lz_buffer *buffer)
{
    struct sockaddr_un address = {0};
    const uint64_t size = lesser(buffer->size, sizeof address);
    if (!lz_read(&address, buffer->address, size))
        return 0;
    const char *end = memchr(address.sun_path, '\0', sizeof address.sun_path);
    if (address.sun_family == AF_UNIX && end != NULL && end != address.sun_path)
        return (uint64_t)(end - (const char *)&address);
    return address.sun_family == AF_INET ? lesser(size, INET_ADDRESS_SIZE) : size;
}

/* The path and the arguments of an execve are left out, since they may name the version itself. A large
 * buffer is probed first, so that a wild size cannot fill the stream. */
uint64_t calls_input_size(const struct lz_call *call, const struct lz_buffer *buffer)
{
    uint8_t last = 0;
    if (strcmp(buffer->type, "BYTES") == 0)
        return buffer->size <= LZ_RECORD_MAX || lz_read(&last, buffer->address + buffer->size - 1, 1)
                   ? buffer->size
                   : 0;
    if (strcmp(buffer->type, "PATH") == 0 || strcmp(buffer->type, "STRING") == 0)
        return (lz_call_flags(call->number) & LZ_RUNS_PROGRAM) == 0 ? buffer->size : 0;
    if (strcmp(buffer->type, "SOCKADDR") == 0)
        return address_size(buffer);
    return call->number == SYS_epoll_ctl ? buffer->size : 0;
}

struct lz_item calls_item(const struct lz_buffer *buffer, uint64_t size)
{
    struct lz_item item = {size, buffer->index, {0}};
    __builtin_memcpy(item.type, buffer->type, sizeof item.type); /* no type has a shorter name */
    return item;
}
