/* Expands the rows of abi/syscalls.def and abi/commands.def. Each word of a row's arguments is pasted onto
 * "ARG_". */
#include "abi/syscall_table.h"

#include "runtime/string.h"

#include <asm/ioctls.h>
#include <asm/prctl.h>
#include <asm/sockios.h>
#include <asm/termbits.h>
#include <asm/unistd.h>
#include <errno.h>
#include <linux/fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/msg.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <linux/sem.h>
#include <linux/shm.h>
#include <linux/sockios.h>

#define ARG_ ARG_NONE
#define BUFFER(type_, flow_, extent_, n) type_, .flow = (flow_), .extent = (extent_), .counter = (n)
#define ARG_IN(T) BUFFER(ARG_##T, FLOW_IN, EXTENT_ONE, 0)
#define ARG_OUT(T) BUFFER(ARG_##T, FLOW_OUT, EXTENT_ONE, 0)
#define ARG_INOUT(T) BUFFER(ARG_##T, FLOW_IN | FLOW_OUT, EXTENT_ONE, 0)
#define ARG_UPDATED(T) BUFFER(ARG_##T, FLOW_IN | FLOW_OUT | FLOW_EINTR, EXTENT_ONE, 0)
#define ARG_ON_EINTR(T) BUFFER(ARG_##T, FLOW_EINTR, EXTENT_ONE, 0)
#define ARG_IN_N(T, n) BUFFER(ARG_##T, FLOW_IN, EXTENT_COUNTED, n)
#define ARG_OUT_N(T, n) BUFFER(ARG_##T, FLOW_OUT, EXTENT_COUNTED, n)
#define ARG_INOUT_N(T, n) BUFFER(ARG_##T, FLOW_IN | FLOW_OUT, EXTENT_COUNTED, n)
#define ARG_UPDATED_N(T, n) BUFFER(ARG_##T, FLOW_IN | FLOW_OUT | FLOW_EINTR, EXTENT_COUNTED, n)
#define ARG_FILLED(T, n) BUFFER(ARG_##T, FLOW_OUT, EXTENT_FILLED, n)
#define ARG_SIZED(T, n) BUFFER(ARG_##T, FLOW_OUT, EXTENT_SIZED, n)

/* clang-format off */
#define SIX(a, b, c, d, e, f, ...) \
    {{.type = ARG_##a}, {.type = ARG_##b}, {.type = ARG_##c}, {.type = ARG_##d}, {.type = ARG_##e}, {.type = ARG_##f}}
#define ARGUMENTS(...) SIX(__VA_ARGS__, , , , , , )
/* clang-format on */

#define ELEMENT_SIZE(name, size) [ARG_##name] = (size),
const uint16_t element_sizes[ARG_TYPES] = {ELEMENT_TYPES(ELEMENT_SIZE)};

static const struct syscall_row rows[SYSCALL_LIMIT] = {
#define ROW(number, name, handler, class, index, value, arguments, ...)                                      \
    [number] = {#name, class, index, value, .arg = ARGUMENTS arguments, __VA_ARGS__},
#include "abi/syscalls.def"
};

const struct syscall_row *syscall_row(uint32_t number)
{
    return &rows[number < SYSCALL_LIMIT ? number : SYSCALL_LIMIT - 1];
}

static const struct command_row {
    uint16_t number;
    uint8_t index, count;
    struct argument argument;
    uint32_t commands[10];
} command_rows[] = {
#define OF_SIZE(bytes) , .size = (bytes)
#define WHEN(call, index, argument, ...)                                                                     \
    {__NR_##call, index, COUNT_OF(((uint32_t[]){__VA_ARGS__})), {.type = ARG_##argument}, {__VA_ARGS__}},
#include "abi/commands.def"
};

/* The kernel's names for the directions are from the program's point of view. */
static struct argument from_request(uint32_t request)
{
    const uint16_t size = _IOC_SIZE(request);
    const uint8_t flow = ((_IOC_DIR(request) & _IOC_WRITE) != 0 ? FLOW_IN : 0) |
                         ((_IOC_DIR(request) & _IOC_READ) != 0 ? FLOW_OUT : 0);
    if (flow == 0 || size == 0)
        return (struct argument){.type = ARG_HEX};
    return (struct argument){size == sizeof(int32_t) ? ARG_INT32 : ARG_DATA, flow, .size = size};
}

struct argument syscall_argument(uint32_t number, const uint64_t arg[ARGUMENT_COUNT], uint32_t index)
{
    const struct argument *given = syscall_row(number)->arg;
    if (given[index].type != ARG_VARIES)
        return given[index];
    if (number == __NR_clone)
        return (arg[0] & (CLONE_PARENT_SETTID | CLONE_PIDFD)) != 0 ? (struct argument){.type = ARG_OUT(INT32)}
                                                                   : (struct argument){.type = ARG_POINTER};
    uint32_t command = 0;
    for (uint32_t i = 0; i < ARGUMENT_COUNT; i++)
        if (given[i].type >= ARG_COMMAND && given[i].type <= ARG_ARCH_COMMAND)
            command = (uint32_t)arg[i] & (number == __NR_futex ? (uint32_t)FUTEX_CMD_MASK : UINT32_MAX);
    for (const struct command_row *row = command_rows; row < command_rows + COUNT_OF(command_rows); row++)
        for (uint32_t i = 0; row->number == number && row->index == index && i < row->count; i++)
            if (row->commands[i] == command)
                return row->argument;
    return number == __NR_ioctl ? from_request(command) : (struct argument){.type = ARG_HEX};
}
