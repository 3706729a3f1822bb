/* glibc finds the first thread's stack in /proc/self/maps, and Rust, node and others ask it to. Under ASLR a
 * follower would not find its own in the leader's list. So the open and the close are in the stream, and each
 * version reads its own list. */
#include "follow.h"

#include <fcntl.h>

#define MAPS "/proc/self/maps"

static void forget(struct thread *self)
{
    if (self->has_maps && reader != NULL)
        lz_program_call(SYS_close, LZ_ARGS((uint64_t)self->own_maps));
    self->has_maps = false;
}

void maps_note(struct thread *self, const struct lz_call *call)
{
    char path[sizeof MAPS];
    if (call->number == SYS_close && (int32_t)call->arg[0] == self->maps)
        forget(self);
    if ((call->number == SYS_dup2 || call->number == SYS_dup3) && call->result == self->maps)
        forget(self);
    if (call->number != SYS_openat || call->result < 0)
        return;
    if (call->result == self->maps)
        forget(self);
    if (stream->seed == 0 || (uint32_t)call->arg[2] != (O_RDONLY | O_CLOEXEC) ||
        lz_read_string(path, call->arg[1], sizeof path) < 0 || strcmp(path, MAPS) != 0)
        return;
    forget(self);
    self->has_maps = true;
    self->maps = (int32_t)call->result;
    if (reader != NULL)
        self->own_maps = lz_program_call(
            SYS_openat, LZ_ARGS((uint64_t)AT_FDCWD, lz_share(path, sizeof path), call->arg[2]));
}

bool maps_redirect(const struct thread *self, struct lz_call *call)
{
    if (!self->has_maps || call->number != SYS_read || (int32_t)call->arg[0] != self->maps ||
        calls_from_loader())
        return false;
    if (reader != NULL)
        call->arg[0] = (uint64_t)self->own_maps;
    return true;
}
