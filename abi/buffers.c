/* Walks the buffers of a call. Each function that returns a bool returns false to end the argument. */
#include "abi/buffers.h"

#include "runtime/page.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/fiemap.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define STRING_MAX (32 * PAGE) /* the kernel's MAX_ARG_STRLEN */
#define STRINGS_MAX (1 << 20)
#define BUFFER_MAX (UINT64_C(1) << 47)
#define FIRST_SCHED_ATTR_SIZE 48 /* what a size of 0 stands for */

/* One argument, in one direction. */
struct step {
    const struct buffer_walk *walk;
    struct argument argument;
    uint32_t index;
    bool after;   /* the call has been made */
    bool flowing; /* the argument's own data moves in this direction */
    uint64_t result;
};

static bool load(const struct step *step, void *to, uint64_t from, size_t size)
{
    return step->walk->read(to, from, size) == size;
}

/* Returns 0 for what cannot be read. */
static uint64_t number_at(const struct step *step, uint64_t address, size_t size)
{
    uint64_t value = 0;
    return load(step, &value, address, size) ? value : 0;
}

static bool visit(const struct step *step, enum argument_type type, uint64_t address, uint64_t size)
{
    return address == 0 || size == 0 ||
           step->walk->visit(step->walk->context, (struct buffer){address, size, type, step->index});
}

/* The size includes the NUL, if that is within `limit` bytes. */
static bool visit_string(const struct step *step, enum argument_type type, uint64_t address, uint64_t limit)
{
    char block[64];
    uint64_t size = 0;
    for (size_t count = sizeof block; count == sizeof block && size < limit;) {
        count = step->walk->read(block, address + size, lesser(sizeof block, limit - size));
        for (size_t i = 0; i < count; i++, size++)
            if (block[i] == '\0')
                return visit(step, type, address, size + 1);
    }
    return visit(step, type, address, size);
}

static void visit_strings(const struct step *step, uint64_t vector)
{
    uint64_t count = 0;
    while (count < STRINGS_MAX && number_at(step, vector + count * sizeof vector, sizeof vector) != 0)
        count++;
    bool more = visit(step, step->argument.type, vector, (count + 1) * sizeof vector);
    for (uint64_t i = 0; i < count && more; i++)
        more = visit_string(step, ARG_STRING, number_at(step, vector + i * sizeof vector, sizeof vector),
                            STRING_MAX);
}

/* `left` is how many bytes the call has put into the vector. */
static bool visit_vector(const struct step *step, uint64_t vector, uint64_t count, uint64_t left)
{
    struct iovec part;
    bool more = count <= VECTOR_MAX && (step->after || visit(step, ARG_IOVEC, vector, count * sizeof part));
    for (uint64_t i = 0; i < count && more && step->flowing && left != 0; i++) {
        if (!load(step, &part, vector + i * sizeof part, sizeof part))
            return false;
        const uint64_t size = lesser(part.iov_len, left);
        more = visit(step, ARG_BYTES, (uint64_t)part.iov_base, size);
        left -= size;
    }
    return more;
}

static bool visit_message(const struct step *step, uint64_t address, uint8_t *name_room, uint64_t received)
{
    struct msghdr message;
    if (!load(step, &message, address, sizeof message))
        return false;
    const uint64_t name = (uint64_t)message.msg_name;
    if (step->after &&
        !(visit(step, ARG_INT32, name != 0 ? address + offsetof(struct msghdr, msg_namelen) : 0,
                sizeof(int32_t)) &&
          visit(step, ARG_INT64, address + offsetof(struct msghdr, msg_controllen), sizeof(int64_t)) &&
          visit(step, ARG_INT32, address + offsetof(struct msghdr, msg_flags), sizeof(int32_t))))
        return false;
    if (!step->after)
        *name_room = (uint8_t)lesser(message.msg_namelen, sizeof(struct sockaddr_storage));
    if (step->flowing && !(visit(step, ARG_SOCKADDR, name, lesser(message.msg_namelen, *name_room)) &&
                           visit(step, ARG_CONTROL, (uint64_t)message.msg_control, message.msg_controllen)))
        return false;
    return visit_vector(step, (uint64_t)message.msg_iov, message.msg_iovlen, received);
}

/* Both calls on a batch write the length of each message that they have dealt with. */
static void visit_batch(const struct step *step, uint64_t address, uint64_t count)
{
    count = lesser(count, step->after ? lesser(step->result, VECTOR_MAX) : VECTOR_MAX);
    bool more = step->after || visit(step, ARG_MMSGHDR, address, count * sizeof(struct mmsghdr));
    for (uint64_t i = 0; i < count && more; i++, address += sizeof(struct mmsghdr)) {
        const uint64_t length = address + offsetof(struct mmsghdr, msg_len);
        more = !step->after || visit(step, ARG_INT32, length, sizeof(int32_t));
        if (more && (!step->after || step->flowing))
            more = visit_message(step, address, &step->walk->rooms->names[i],
                                 step->after ? number_at(step, length, sizeof(int32_t)) : UINT64_MAX);
    }
}

/* Returns how many elements the buffer has. A count that is a negative int makes the call fail. */
static uint64_t count_of(const struct step *step)
{
    const struct argument argument = step->argument;
    const enum argument_type type = syscall_row(step->walk->number)->arg[argument.counter].type;
    const uint64_t given = step->walk->arg[argument.counter];
    if (argument.extent == EXTENT_ONE)
        return 1;
    if (argument.extent == EXTENT_SIZED) {
        const uint32_t length = (uint32_t)number_at(step, given, sizeof length);
        if (!step->after)
            step->walk->rooms->sized = length;
        return lesser(length, step->walk->rooms->sized);
    }
    const uint64_t room = type == ARG_INT && (int32_t)given < 0 ? 0
                          : type == ARG_INT || type == ARG_UINT ? (uint32_t)given
                                                                : lesser(given, BUFFER_MAX);
    return argument.extent == EXTENT_FILLED && step->after ? lesser(room, step->result) : room;
}

static uint64_t size_of(const struct step *step, uint64_t address, uint64_t count)
{
    const uint64_t size = step->argument.size != 0 ? step->argument.size : element_sizes[step->argument.type];
    switch (step->argument.type) {
    case ARG_FD_BITS:
        return (count + 63) / 64 * size;
    case ARG_NODE_BITS:
        return (count + 62) / 64 * size;
    case ARG_PAGE_STATES:
        return page_up(count) / PAGE;
    case ARG_MSGBUF:
        return sizeof(int64_t) + count;
    case ARG_SELF_SIZED:
        count = number_at(step, address, size);
        return count != 0 ? lesser(count, PAGE) : FIRST_SCHED_ATTR_SIZE;
    case ARG_CAP_DATA:
        return number_at(step, step->walk->arg[0], sizeof(int32_t)) == _LINUX_CAPABILITY_VERSION_1 ? size / 2
                                                                                                   : size;
    case ARG_FIEMAP:
        count = lesser(number_at(step, address + offsetof(struct fiemap, fm_mapped_extents), sizeof(int32_t)),
                       number_at(step, address + offsetof(struct fiemap, fm_extent_count), sizeof(int32_t)));
        return size + (step->after ? count * sizeof(struct fiemap_extent) : 0);
    default:
        return count * size;
    }
}

/* The structures with one or two pointers of their own. `head` is their first words. */
static void visit_pointers(const struct step *step, uint64_t address)
{
    const enum argument_type type = step->argument.type;
    uint64_t head[4] = {0};
    if (!load(step, head, address, type == ARG_CLONE_ARGS ? sizeof head : element_sizes[type]))
        return;
    if (type == ARG_SIGSET_POINTER && !step->after)
        visit(step, ARG_SIGSET, head[0], element_sizes[ARG_SIGSET]);
    if (type == ARG_FPROG && !step->after)
        visit(step, ARG_DATA, head[1], (uint16_t)head[0] * sizeof(struct sock_filter));
    if (type == ARG_IFCONF && step->after && visit(step, ARG_INT32, address, sizeof(int32_t)))
        visit(step, ARG_IFREQ, head[1], (uint32_t)head[0]);
    if (type == ARG_CLONE_ARGS && step->after && step->result != 0 &&
        visit(step, ARG_INT32, (head[0] & CLONE_PIDFD) != 0 ? head[1] : 0, sizeof(int32_t)))
        visit(step, ARG_INT32, (head[0] & CLONE_PARENT_SETTID) != 0 ? head[3] : 0, sizeof(int32_t));
}

static void visit_argument(const struct step *step)
{
    const enum argument_type type = step->argument.type;
    const uint64_t address = step->walk->arg[step->index];
    const uint64_t count = count_of(step);
    const uint64_t received = step->after ? step->result : UINT64_MAX;
    if (type == ARG_IOVEC) {
        visit_vector(step, address, count, received);
    } else if (type == ARG_MMSGHDR) {
        visit_batch(step, address, count);
    } else if (type == ARG_MSGHDR) {
        if (step->after ? step->flowing : visit(step, type, address, sizeof(struct msghdr)))
            visit_message(step, address, step->walk->rooms->names, received);
    } else if (type == ARG_SIGSET_POINTER || type == ARG_FPROG || type == ARG_IFCONF ||
               type == ARG_CLONE_ARGS) {
        if (step->after || visit(step, type, address, size_of(step, address, count)))
            visit_pointers(step, address);
    } else if (step->flowing && (type == ARG_ARGV || type == ARG_ENVP)) {
        visit_strings(step, address);
    } else if (step->flowing && (type == ARG_PATH || type == ARG_STRING)) {
        visit_string(step, type, address, step->argument.size != 0 ? step->argument.size : PAGE);
    } else if (step->flowing) {
        visit(step, type, address, size_of(step, address, count));
    }
}

static bool walk_arguments(const struct buffer_walk *walk, enum flow flow, int64_t result)
{
    const struct syscall_row *row = syscall_row(walk->number);
    bool known = row->class != CLASS_UNKNOWN;
    for (uint32_t index = 0; index < ARGUMENT_COUNT; index++) {
        if (row->arg[index].flow == 0 && row->arg[index].type != ARG_VARIES)
            continue;
        const struct argument argument = syscall_argument(walk->number, walk->arg, index);
        const bool flowing = (argument.flow & flow) != 0;
        known = known && argument.type != ARG_VARIES;
        if (argument.flow != 0 && walk->arg[index] != 0 && (flowing || flow != FLOW_EINTR))
            visit_argument(&(struct step){walk, argument, index, flow != FLOW_IN, flowing, result});
    }
    return known;
}

bool buffers_in(const struct buffer_walk *walk)
{
    return walk_arguments(walk, FLOW_IN, 0);
}

void buffers_out(const struct buffer_walk *walk, int64_t result)
{
    const bool no_child = walk->number == SYS_wait4 && result == 0;
    if ((result >= 0 && !no_child) || result == -EINTR)
        walk_arguments(walk, result >= 0 ? FLOW_OUT : FLOW_EINTR, result);
}
