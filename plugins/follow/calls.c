/* Which calls go into the stream, and which of their inputs two versions must have in common. Addresses,
 * padding and unused arguments differ between correct builds, so none of those is compared. */
#include "follow.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#define INET_ADDRESS_SIZE 8 /* struct sockaddr_in without its padding */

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
    case SYS_rt_sigprocmask:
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

static enum lz_kind kind_of(const struct lz_call *call, uint32_t index)
{
    const uint32_t command = (uint32_t)call->arg[1];
    const uint32_t mode_index = call->number == SYS_open ? 2 : 3;
    if (call->number == SYS_futex && index != 1)
        return LZ_UNUSED;
    if ((call->number == SYS_open || call->number == SYS_openat) && index == mode_index)
        return (call->arg[index - 1] & O_CREAT) != 0 ? LZ_INT : LZ_UNUSED;
    if (call->number == SYS_fcntl && index == 2)
        return command == F_DUPFD || command == F_DUPFD_CLOEXEC || command == F_SETFD || command == F_SETFL
                   ? LZ_INT
                   : LZ_UNUSED;
    if (call->number == SYS_clone && index != 0)
        return LZ_UNUSED;
    return lz_argument_kind(call->number, index);
}

uint64_t calls_argument(const struct lz_call *call, uint32_t index)
{
    const enum lz_kind kind = kind_of(call, index);
    return kind == LZ_LONG                                     ? call->arg[index]
           : kind == LZ_INT || kind == LZ_FD || kind == LZ_PID ? (uint64_t)(int32_t)call->arg[index]
                                                               : 0;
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
    for (size_t i = 0; i < sizeof item.type && buffer->type[i] != '\0'; i++)
        item.type[i] = buffer->type[i];
    return item;
}
