/* A replay shows what the recorded program wrote to its standard output and error. Those two are the only
 * descriptors that it really has. Each call that copies or closes a descriptor is repeated on them, so the
 * kernel keeps track of which numbers lead there, across fork and execve. A write to any other gets EBADF. */
#include "../number.h"
#include "follow.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

/* `call` is lz_own_call for the plugin's memory, and lz_program_call for the program's. */
static bool write_all(int64_t (*call)(uint32_t, const uint64_t[6]), uint64_t fd, uint64_t from, uint64_t size)
{
    while (size != 0) {
        const int64_t written = call(SYS_write, LZ_ARGS(fd, from, size));
        struct pollfd output = {(int32_t)fd, POLLOUT, 0};
        if (written == -EAGAIN)
            lz_own_call(SYS_poll, LZ_ARGS((uint64_t)&output, 1, UINT64_MAX));
        else if (written <= 0 && written != -EINTR)
            return false;
        from += written > 0 ? (uint64_t)written : 0;
        size -= written > 0 ? (uint64_t)written : 0;
    }
    return true;
}

struct showing {
    uint64_t fd, left;
};

static bool show_buffer(void *context, const struct lz_buffer *buffer)
{
    struct showing *showing = context;
    const uint64_t size = strcmp(buffer->type, "BYTES") == 0 ? lesser(buffer->size, showing->left) : 0;
    showing->left -= size;
    return write_all(lz_program_call, showing->fd, buffer->address, size);
}

static bool is_output(uint64_t fd)
{
    return lz_program_call(SYS_fcntl, LZ_ARGS(fd, F_GETFD)) >= 0;
}

static void show_copied(struct message *message, uint64_t fd, uint64_t size)
{
    if (!is_output(fd))
        return;
    const uint8_t *bytes = NULL;
    for (uint64_t part; (part = size) != 0 && (bytes = ring_next(message, &part)) != NULL; size -= part)
        write_all(lz_own_call, fd, (uint64_t)bytes, part);
    if (size != 0)
        lz_log("%lu bytes of output were spliced from a pipe or a device, and are not in the recording",
               size);
}

static void copy(uint64_t from, int64_t to, bool closes_on_exec)
{
    if ((int32_t)from != to &&
        lz_program_call(SYS_dup3, LZ_ARGS(from, (uint64_t)to, closes_on_exec ? O_CLOEXEC : 0)) < 0)
        lz_program_call(SYS_close, LZ_ARGS((uint64_t)to));
}

static void reopen(uint64_t address, uint64_t flags, int64_t result)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    char path[32] = "";
    if (lz_read_string(path, address, sizeof path) < 0)
        return;
    int64_t fd = strcmp(path, "/dev/stdout") == 0 ? 1 : strcmp(path, "/dev/stderr") == 0 ? 2 : -1;
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        int64_t number = 0;
        const size_t length = strlen(folders[i]);
        const char *rest = strncmp(path, folders[i], length) == 0 ? read_whole(path + length, &number) : NULL;
        fd = rest != NULL && *rest == '\0' ? number : fd;
    }
    if (fd >= 0)
        copy((uint64_t)fd, result, (flags & O_CLOEXEC) != 0);
}

void output_replay(struct message *message, const struct lz_call *call)
{
    const uint64_t *arg = call->arg;
    const uint32_t command = (uint32_t)arg[1];
    switch (call->result >= 0 ? call->number : UINT32_MAX) {
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
        lz_buffers_in(call, show_buffer, &(struct showing){arg[0], (uint64_t)call->result});
        break;
    case SYS_sendfile:
    case SYS_splice:
    case SYS_copy_file_range:
        show_copied(message, arg[call->number == SYS_sendfile ? 0 : 2], (uint64_t)call->result);
        break;
    case SYS_dup:
    case SYS_dup2:
    case SYS_dup3:
        copy(arg[0], call->result, call->number == SYS_dup3 && (arg[2] & O_CLOEXEC) != 0);
        break;
    case SYS_open:
        reopen(arg[0], arg[1], call->result);
        break;
    case SYS_openat:
        reopen(arg[1], arg[2], call->result);
        break;
    case SYS_fcntl:
        if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
            copy(arg[0], call->result, command == F_DUPFD_CLOEXEC);
        else if (command == F_SETFD)
            lz_program_call(call->number, arg);
        break;
    case SYS_ioctl:
        if (command == FIOCLEX || command == FIONCLEX)
            lz_program_call(call->number, arg);
        break;
    case SYS_close:
    case SYS_close_range:
        lz_program_call(call->number, arg);
        break;
    default:
        break;
    }
}
