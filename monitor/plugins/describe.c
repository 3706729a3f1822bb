/* Shows plugins the syscall table, in the terms of include/lzbox/plugin.h. Those are released, and the
 * table's own are not. */
#include "monitor/plugins/state.h"

#define SAME_BIT(name) LZ_##name == (name)
_Static_assert(SAME_BIT(STARTS_TASK) && SAME_BIT(ENDS_TASK) && SAME_BIT(RUNS_PROGRAM) &&
                   SAME_BIT(SETS_MASK) && SAME_BIT(MAY_SET_MASK) && SAME_BIT(SETS_HANDLER) &&
                   SAME_BIT(SETS_ALTSTACK) && SAME_BIT(CHANGES_MAP) && SAME_BIT(RETURNS_ADDRESS) &&
                   SAME_BIT(RETURNS_FD),
               "lz_call_flags passes the table's flags on");

const char *lz_call_name(uint32_t number)
{
    return syscall_row(number)->name;
}

uint32_t lz_call_flags(uint32_t number)
{
    return syscall_row(number)->flags & (2 * LZ_RETURNS_FD - 1);
}

enum lz_kind lz_argument_kind(uint32_t number, uint32_t index)
{
    const struct argument argument = index < 6 ? syscall_row(number)->arg[index] : (struct argument){0};
    switch (argument.flow != 0 ? ARG_POINTER : argument.type) {
    case ARG_NONE:
        return LZ_UNUSED;
    case ARG_FD:
    case ARG_DIR_FD:
        return LZ_FD;
    case ARG_PID:
        return LZ_PID;
    case ARG_LONG:
    case ARG_SIZE:
        return LZ_LONG;
    case ARG_POINTER:
        return LZ_POINTER;
    case ARG_VARIES:
        return LZ_VARIES;
    default:
        return LZ_INT;
    }
}

struct visitor {
    lz_visitor *visit;
    void *context;
};

static bool visit_buffer(void *context, struct buffer buffer)
{
#define ELEMENT_TEXT(name, size) [ARG_##name] = #name,
    static const char *const names[ARG_TYPES] = {ELEMENT_TYPES(ELEMENT_TEXT)};
    const struct visitor *visitor = context;
    const enum argument_type type = buffer.type;
    const bool holds_pointers = type == ARG_ARGV || type == ARG_ENVP || type == ARG_IOVEC ||
                                type == ARG_MSGHDR || type == ARG_MMSGHDR || type == ARG_SIGSET_POINTER ||
                                type == ARG_FPROG || type == ARG_IFCONF;
    return visitor->visit == NULL ||
           visitor->visit(visitor->context, &(struct lz_buffer){buffer.address, buffer.size, names[type],
                                                                buffer.index, holds_pointers});
}

static struct buffer_walk walk_of(const struct lz_call *call, struct visitor *visitor)
{
    struct plugin_state *state = plugin_state();
    return (struct buffer_walk){call->number, call->arg,    &state->attempts[state->attempt].rooms,
                                hook_read,    visit_buffer, visitor};
}

bool lz_buffers_in(const struct lz_call *call, lz_visitor *visit, void *context)
{
    struct visitor visitor = {visit, context};
    const struct buffer_walk walk = walk_of(call, &visitor);
    return buffers_in(&walk);
}

void lz_buffers_out(const struct lz_call *call, lz_visitor *visit, void *context)
{
    struct visitor visitor = {visit, context};
    const struct buffer_walk walk = walk_of(call, &visitor);
    buffers_out(&walk, call->result);
}
