/* Expands the rows of abi/syscalls.def. Each word of a row's arguments is pasted onto "ARG_". */
#include "abi/syscall_table.h"

#include <errno.h>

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
