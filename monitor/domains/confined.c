/* Limits the system calls of a confined domain, and maps its exchange areas. confined.h has the rules. */
#include "monitor/domains/confined.h"

#include "gate/domain_switch.h"
#include "gate/program.h"
#include "include/lzbox/domain.h"
#include "monitor/core/space.h"
#include "monitor/domains/descriptors.h"
#include "monitor/domains/domain.h"
#include "monitor/reports/decision.h"
#include "sigstack/sigstack.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define EXCHANGE_MAX (EXCHANGE_SIZE / 4)
#define EXCHANGE_TRIES 4096

/* A negative clock with these low bits is the kernel's name for a descriptor of a clock device. */
#define CLOCK_KIND 7
#define CLOCK_BY_DESCRIPTOR 3

/* The other futex commands move or lock what threads of the program wait for, whatever its key. */
static bool is_harmless(const struct call *call)
{
    const int32_t command = int_arg(call, 1);
    const int32_t futex = command & FUTEX_CMD_MASK;
    if (call->number == SYS_futex)
        return futex == FUTEX_WAIT || futex == FUTEX_WAKE || futex == FUTEX_WAIT_BITSET ||
               futex == FUTEX_WAKE_BITSET;
    if (call->number == SYS_fcntl)
        return command == F_GETFD || command == F_SETFD || command == F_GETFL;
    const struct syscall_row *row = syscall_row(call->number);
    const int32_t clock = row->arg[0].type == ARG_CLOCK ? int_arg(call, 0) : 0;
    return (row->flags & FOR_CONFINED) != 0 && (clock >= 0 || (clock & CLOCK_KIND) != CLOCK_BY_DESCRIPTOR);
}

bool confined_writes_to_socket(const struct call *call)
{
    return thread_is_confined() && (call->number == SYS_write || call->number == SYS_writev) &&
           descriptor_is_socket(int_arg(call, 0));
}

int64_t confined_send(const struct call *call)
{
    if (call->number == SYS_write)
        return AS_PROGRAM(SYS_sendto, call->arg[0], call->arg[1], call->arg[2], MSG_NOSIGNAL);
    if (call->arg[2] > UIO_MAXIOV)
        return -EINVAL;
    struct msghdr *header = checked_arguments();
    *header = (struct msghdr){.msg_iov = (struct iovec *)call->arg[1], .msg_iovlen = call->arg[2]};
    return AS_PROGRAM(SYS_sendmsg, call->arg[0], header, MSG_NOSIGNAL);
}

/* Close-on-exec is the program's business. The kernel wakes a private futex without touching its word, so no
 * key would stop that. */
static int64_t dispatch_held(struct call call)
{
    uint32_t word = 0;
    if (call.number == SYS_fcntl && int_arg(&call, 1) == F_SETFD)
        return 0;
    if (call.number == SYS_futex && !program_load(&word, call.arg[0], sizeof word))
        return -EFAULT;
    if (call.number == SYS_sendto)
        call.arg[3] |= MSG_NOSIGNAL;
    return dispatch_call(&call);
}

static bool is_descriptor(const struct call *call, uint32_t index)
{
    const uint8_t type = syscall_row(call->number)->arg[index].type;
    return type == ARG_FD || (type == ARG_DIR_FD && int_arg(call, index) != AT_FDCWD);
}

int64_t confined_call(const struct call *call)
{
    const struct syscall_row *row = syscall_row(call->number);
    if (row->class == CLASS_UNKNOWN)
        return -ENOSYS;
    if (!is_harmless(call))
        return refuse(EPERM, "a confined domain cannot make this call", "%s", row->name);
    if (call->number == SYS_close)
        return descriptor_close(call);
    uint32_t held = 0;
    while (held < ARGUMENT_COUNT && (!is_descriptor(call, held) || descriptor_hold(int_arg(call, held))))
        held++;
    const int64_t result = held == ARGUMENT_COUNT
                               ? dispatch_held(*call)
                               : refuse(EBADF, "it has neither opened that nor been lent it",
                                        "%s on descriptor %d", row->name, int_arg(call, held));
    while (held-- > 0)
        if (is_descriptor(call, held))
            descriptor_release(int_arg(call, held));
    const int64_t granted = result >= 0 && (row->flags & RETURNS_FD) != 0
                                ? descriptor_grant(thread_self()->domain, (int32_t)result, false)
                                : 0;
    return granted < 0 ? granted : result;
}

void confined_before_call(const struct call *call)
{
    const uint32_t first = int_arg(call, 0);
    const uint32_t second = int_arg(call, 1);
    domain_timer_settle();
    if (call->number == SYS_close)
        descriptors_revoke(first, first);
    else if ((call->number == SYS_dup2 || call->number == SYS_dup3) && first != second)
        descriptors_revoke(second, second);
    else if (call->number == SYS_close_range && (call->arg[2] & CLOSE_RANGE_CLOEXEC) == 0)
        descriptors_revoke(first, second);
}

/* The kernel is the only record of what is mapped: the search goes round the range until it finds a free
 * place. A page stays empty after each area. */
static int64_t map_exchange(uint32_t key, uint64_t size)
{
    static _Atomic uint64_t used;
    if (size == 0 || size > EXCHANGE_MAX)
        return size == 0 ? -EINVAL : -ENOMEM;
    size = page_up(size);
    for (uint32_t i = 0; i < EXCHANGE_TRIES; i++) {
        const uint64_t step = (size + PAGE) << lesser(i / 64, 16);
        const uint64_t address =
            exchange_start() + atomic_fetch_add(&used, step) % (EXCHANGE_SIZE - EXCHANGE_MAX);
        if (space_map(address, size, key) == 0)
            return (int64_t)address;
    }
    return -ENOMEM;
}

static int64_t unmap_exchange(uint64_t address, uint64_t size)
{
    const uint64_t offset = address - exchange_start();
    return offset < EXCHANGE_SIZE && size <= EXCHANGE_SIZE - offset ? AS_MONITOR(SYS_munmap, address, size)
                                                                    : -EINVAL;
}

int64_t confined_control(const struct call *call)
{
    const uint32_t index = call->arg[0] % DOMAIN_ENTRIES_MAX;
    if (index >= domain_entry_count || domain_entries[index].handle != call->arg[0])
        return -EINVAL;
    const uint32_t number = domain_entries[index].domain;
    const uint32_t key = settings.domains->domains[number - 1].exchange_key;
    if (key == 0 || thread_self()->domain != 0)
        return -EPERM;
    switch (call->arg[1]) {
    case LZ_DOMAIN_MAP:
        return map_exchange(key, call->arg[2]);
    case LZ_DOMAIN_UNMAP:
        return unmap_exchange(call->arg[2], call->arg[3]);
    case LZ_DOMAIN_LEND:
        return descriptor_grant(number, int_arg(call, 2), true);
    case LZ_DOMAIN_RESET: {
        const int64_t result = domain_reset_memory(number);
        return result < 0 ? result : descriptors_reset(number);
    }
    default:
        return -EINVAL;
    }
}

void confined_report_failure(int32_t error, const siginfo_t *info, uint64_t address)
{
    static const char why[] = "the call ends with an error";
    const struct domain *domain = calling_domain();
    if (error != EFAULT)
        refuse(error, why, "%s", error == ETIMEDOUT ? "more time" : "abort or exit");
    else if (info->si_signo == SIGSYS)
        refuse(error, why, "a syscall instruction");
    else if (address >= domain->start && address < domain->end)
        refuse(error, why, "to go on after signal %d at offset 0x%x", info->si_signo,
               (uint32_t)(address - domain->start));
    else
        refuse(error, why, "to go on after signal %d outside the library", info->si_signo);
}
