/* Exchanges the descriptor of a process's own maps for a snapshot. See own_maps.h. */
#include "monitor/calls/own_maps.h"

#include "gate/call.h"
#include "gate/thread.h"
#include "monitor/code/names.h"
#include "monitor/core/pin.h"
#include "monitor/core/procfs.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define SEALS (F_SEAL_SEAL | F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK)

static bool is_own_maps(const char *name)
{
    uint64_t tid = 0;
    const char *rest = own_proc_entry(name);
    if (rest != NULL && strncmp(rest, "/task/", strlen("/task/")) == 0)
        rest = parse_number(rest + strlen("/task/"), 10, &tid);
    return rest != NULL && strcmp(rest, "/maps") == 0;
}

static bool take_snapshot(struct pin *snapshot, int32_t fd)
{
    PIN(real);
    struct rlimit limit = {0};
    AS_MONITOR(SYS_getrlimit, RLIMIT_FSIZE, &limit); /* a write beyond it would raise SIGXFSZ */
    if (limit.rlim_cur < UINT32_MAX || pin_use(&real, fd) < 0 || !on_procfs(fd) ||
        PIN_CREATE(snapshot, SYS_memfd_create, (uint64_t) "maps", MFD_CLOEXEC | MFD_ALLOW_SEALING) < 0)
        return false;
    const bool made = names_fill_in(fd, snapshot->fd);
    AS_MONITOR(SYS_lseek, fd, 0, SEEK_SET);
    return made && AS_MONITOR(SYS_fcntl, snapshot->fd, F_ADD_SEALS, SEALS) == 0 &&
           AS_MONITOR(SYS_lseek, snapshot->fd, 0, SEEK_SET) == 0;
}

void own_maps_replace(const char *name, int32_t fd, uint64_t flags)
{
    /* A confined domain is refused the file afterwards, for being on a procfs, which a snapshot is not. */
    if ((flags & (O_ACCMODE | O_PATH)) != O_RDONLY || !is_own_maps(name) || thread_is_confined())
        return;
    PIN(snapshot);
    PIN(number);
    if (take_snapshot(&snapshot, fd) && pin_replace(&number, fd, fd, PIN_DESPITE_SIGNALS) == 0)
        AS_MONITOR(SYS_dup3, snapshot.fd, fd, flags & O_CLOEXEC);
}
