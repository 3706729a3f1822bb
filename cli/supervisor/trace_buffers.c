#include "cli/supervisor/trace_buffers.h"

#include "cli/launch/trace_plan.h"
#include "cli/supervisor/trace_names.h"
#include "cli/supervisor/trace_structures.h"
#include "cli/supervisor/trace_text.h"
#include "runtime/page.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

/* The memory of one call, at one side of it. */
struct view {
    FILE *out;
    const struct trace_memory *memory;
    bool after;
    bool filled; /* the data that vectors and messages point to is there: sent, or received with success */
};

static bool load(const struct view *view, void *to, uint64_t address, size_t size)
{
    return trace_memory_read(view->memory, view->after, to, address, size) == size;
}

static struct view before(const struct view *view)
{
    return (struct view){view->out, view->memory, false, view->filled};
}

/* Starts an element of a list. Returns false after writing "..." in its place. */
static bool next_element(FILE *out, uint64_t index, bool known)
{
    fputs(index != 0 ? ", " : "", out);
    if (!known || index == TRACE_ELEMENTS)
        fputs("...", out);
    return known && index < TRACE_ELEMENTS;
}

/* A buffer that leads to no further memory. */
static void put_flat(const struct view *view, enum argument_type type, uint64_t address, uint64_t size)
{
    uint8_t bytes[TRACE_STRING_MAX];
    const size_t known =
        trace_memory_read(view->memory, view->after, bytes, address, lesser(size, trace_limits[type]));
    const size_t length = strnlen((const char *)bytes, known);
    if (address == 0 || (known == 0 && !(size == 0 && (type == ARG_BYTES || type == ARG_TEXT))))
        trace_put_pointer(view->out, address);
    else if (type == ARG_BYTES)
        trace_put_quoted(view->out, bytes, known, known < size);
    else if (type == ARG_TEXT || type == ARG_PATH || type == ARG_STRING)
        trace_put_quoted(view->out, bytes, length, length == known && known < size);
    else
        trace_put_structure(view->out, type, bytes, known);
}

static void put_strings(const struct view *view, uint64_t vector)
{
    putc('[', view->out);
    for (uint64_t i = 0, string = 0;; i++) {
        const bool known = load(view, &string, vector + i * sizeof string, sizeof string);
        if ((known && string == 0) || !next_element(view->out, i, known))
            break;
        put_flat(view, ARG_STRING, string, UINT64_MAX);
    }
    putc(']', view->out);
}

static void put_array(const struct view *view, enum argument_type type, uint64_t address, uint64_t count)
{
    uint8_t element[UINT8_MAX];
    const size_t size = type == ARG_FD ? sizeof(int32_t) : element_sizes[type];
    putc('[', view->out);
    for (uint64_t i = 0;
         i < count && next_element(view->out, i, load(view, element, address + i * size, size)); i++)
        trace_put_structure(view->out, type, element, size);
    putc(']', view->out);
}

/* `left` is how many bytes the vector holds. */
static void put_vector(const struct view *view, uint64_t address, uint64_t count, uint64_t left)
{
    struct iovec part;
    putc('[', view->out);
    for (uint64_t i = 0;
         i < count && next_element(view->out, i, load(view, &part, address + i * sizeof part, sizeof part));
         i++) {
        const uint64_t size = lesser(part.iov_len, left);
        fputs("{iov_base=", view->out);
        if (view->filled)
            put_flat(view, ARG_BYTES, (uint64_t)part.iov_base, size);
        else
            trace_put_pointer(view->out, (uint64_t)part.iov_base);
        fprintf(view->out, ", iov_len=%zu}", part.iov_len);
        left -= size;
    }
    putc(']', view->out);
}

static void put_control(const struct view *view, uint64_t address, uint64_t size)
{
    struct cmsghdr head = {0};
    putc('[', view->out);
    for (uint64_t i = 0, at = 0; at + sizeof head <= size; i++, at += CMSG_ALIGN(head.cmsg_len)) {
        const bool known = load(view, &head, address + at, sizeof head);
        if (!next_element(view->out, i, known && head.cmsg_len >= sizeof head && head.cmsg_len <= size - at))
            break;
        fprintf(view->out, "{cmsg_len=%zu, ", head.cmsg_len);
        if (head.cmsg_level == SOL_SOCKET && head.cmsg_type == SCM_RIGHTS) {
            fputs("cmsg_level=SOL_SOCKET, cmsg_type=SCM_RIGHTS, cmsg_data=", view->out);
            put_array(view, ARG_FD, address + at + sizeof head,
                      (head.cmsg_len - sizeof head) / sizeof(int32_t));
        } else {
            fprintf(view->out, "cmsg_level=%d, cmsg_type=%d", head.cmsg_level, head.cmsg_type);
        }
        putc('}', view->out);
    }
    putc(']', view->out);
}

static void put_message(const struct view *view, uint64_t address, uint64_t received)
{
    const struct view earlier = before(view);
    struct msghdr given = {0};
    struct msghdr message = {0};
    load(&earlier, &given, address, sizeof given);
    load(view, &message, address, sizeof message);
    fputs("{msg_name=", view->out);
    put_flat(view, ARG_SOCKADDR, (uint64_t)message.msg_name,
             view->filled ? lesser(message.msg_namelen, given.msg_namelen) : 0);
    fprintf(view->out, ", msg_namelen=%u, msg_iov=", message.msg_namelen);
    put_vector(view, (uint64_t)message.msg_iov, message.msg_iovlen, received);
    fprintf(view->out, ", msg_iovlen=%zu", message.msg_iovlen);
    if (view->filled && message.msg_controllen != 0) {
        fputs(", msg_control=", view->out);
        put_control(view, (uint64_t)message.msg_control, message.msg_controllen);
    }
    fprintf(view->out, ", msg_controllen=%zu, msg_flags=", message.msg_controllen);
    trace_put_named(view->out, ARG_MSG_FLAGS, message.msg_flags);
    putc('}', view->out);
}

/* The kernel has written the length of the first `done` messages. */
static void put_batch(const struct view *view, uint64_t address, uint64_t count, uint64_t done)
{
    const struct view later = {view->out, view->memory, true, view->filled};
    struct mmsghdr message;
    putc('[', view->out);
    for (uint64_t i = 0;
         i < count && next_element(view->out, i, load(&later, &message, address, sizeof message)); i++) {
        fputs("{msg_hdr=", view->out);
        put_message(view, address, view->after ? message.msg_len : UINT64_MAX);
        if (i < done)
            fprintf(view->out, ", msg_len=%u", message.msg_len);
        putc('}', view->out);
        address += sizeof message;
    }
    putc(']', view->out);
}

/* Returns how many elements to show. */
static uint64_t count_of(const struct view *view, const struct traced_call *call, struct argument argument,
                         int64_t result)
{
    const uint64_t given = call->arg[argument.counter];
    const uint64_t room =
        syscall_row(call->number)->arg[argument.counter].type == ARG_SIZE ? given : (uint32_t)given;
    if (argument.extent == EXTENT_SIZED) {
        const struct view earlier = before(view);
        uint32_t lengths[2] = {0};
        load(&earlier, &lengths[0], given, sizeof *lengths);
        load(view, &lengths[1], given, sizeof *lengths);
        return lesser(lengths[0], lengths[1]);
    }
    return argument.extent == EXTENT_ONE ? 1 : argument.extent == EXTENT_FILLED ? lesser(room, result) : room;
}

/* Shows a buffer that the kernel both reads and writes as "BEFORE => AFTER", if it has changed. */
static void put_change(const struct view *view, enum argument_type type, uint64_t address, uint64_t size)
{
    const struct view earlier = before(view);
    uint8_t old[TRACE_STRING_MAX];
    uint8_t new[TRACE_STRING_MAX];
    size = lesser(size, trace_limits[type]);
    put_flat(&earlier, type, address, size);
    if (load(&earlier, old, address, size) && load(view, new, address, size) && memcmp(old, new, size) != 0) {
        fputs(" => ", view->out);
        put_flat(view, type, address, size);
    }
}

void trace_put_buffer(FILE *out, const struct traced_call *call, struct argument argument, uint64_t address,
                      int64_t result)
{
    const enum argument_type type = argument.type;
    const bool reads = (argument.flow & FLOW_IN) != 0;
    const bool wrote = (argument.flow & (result >= 0 ? FLOW_OUT : result == -EINTR ? FLOW_EINTR : 0)) != 0;
    const struct view view = {out, &call->memory, wrote, reads || wrote};
    const uint64_t count = count_of(&view, call, argument, result);
    const uint64_t element = argument.size != 0 ? argument.size : element_sizes[type];
    const uint64_t size = type == ARG_FD_BITS ? (count + 7) / 8 : element != 0 ? count * element : UINT64_MAX;
    const bool is_list = type == ARG_POLLFD || (type == ARG_EPOLL_EVENT && argument.extent != EXTENT_ONE);
    const bool has_pointers =
        type == ARG_IOVEC || type == ARG_MSGHDR || type == ARG_MMSGHDR || type == ARG_ARGV;
    uint8_t first = 0;
    if ((!view.filled && type != ARG_IOVEC && type != ARG_MSGHDR) || address == 0 ||
        ((is_list || has_pointers) && count != 0 && !load(&view, &first, address, sizeof first)))
        trace_put_pointer(out, address);
    else if (is_list)
        put_array(&view, type, address, count);
    else if (type == ARG_ARGV)
        put_strings(&view, address);
    else if (type == ARG_IOVEC)
        put_vector(&view, address, count, wrote ? (uint64_t)result : UINT64_MAX);
    else if (type == ARG_MSGHDR)
        put_message(&view, address, wrote ? (uint64_t)result : UINT64_MAX);
    else if (type == ARG_MMSGHDR)
        put_batch(&view, address, count, result > 0 ? result : 0);
    else if (reads && wrote)
        put_change(&view, type, address, size);
    else
        put_flat(&view, type, address, size);
}
