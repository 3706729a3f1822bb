/* Keeps the program's file mapped. These variables are set once, before the program runs. */
#include "monitor/paths/own_exe.h"

#include "gate/call.h"
#include "monitor/core/procfs.h"
#include "monitor/core/task.h"
#include "runtime/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const char *first_name; /* NULL until the program has been loaded */
static uint64_t start, size;   /* of the mapping; the size is 0 if there is none */

struct own_exe_range own_exe_keep(int32_t fd)
{
    struct stat status = {0};
    AS_MONITOR(SYS_fstat, fd, &status);
    const int64_t mapped = AS_MONITOR(SYS_mmap, 0, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    start = mapped;
    size = mapped >= 0 ? status.st_size : 0;
    return (struct own_exe_range){start, start + page_up(size)};
}

void own_exe_set_name(const char *name)
{
    first_name = name;
}

size_t own_exe_name(char name[NAME_SIZE])
{
    char path[80];
    format(path, sizeof path, "/proc/%d/map_files/%lx-%lx", task_self()->tid, start, start + page_up(size));
    const int64_t length = AS_MONITOR(SYS_readlink, path, name, PATH_MAX);
    if (length <= 0)
        return format(name, NAME_SIZE, "%s", first_name != NULL ? first_name : "");
    name[length] = '\0';
    return length;
}

int64_t own_exe_copy(struct pin *pin)
{
    int64_t result =
        size == 0 ? -ENOENT
                  : PIN_CREATE(pin, SYS_memfd_create, (uint64_t) "exe", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    for (uint64_t done = 0; done < size && result >= 0; done += result)
        if ((result = AS_PROGRAM(SYS_write, pin->fd, start + done, size - done)) == 0)
            result = -EIO;
    return result < 0
               ? result
               : AS_MONITOR(SYS_fcntl, pin->fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK);
}
