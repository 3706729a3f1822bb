/* chroot and getcwd. The kernel's root never changes: the program's is an entry of the name map. It restricts
 * the program further, as the program asked, and no guard of the sandbox rests on it. */
#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/core/task.h"
#include "monitor/paths/held_file.h"
#include "runtime/format.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <unistd.h>

static bool may_chroot(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {0};
    return AS_MONITOR(SYS_capget, &header, sets) == 0 &&
           (sets[0].effective & CAP_TO_MASK(CAP_SYS_CHROOT)) != 0;
}

int64_t sys_chroot(const struct call *call)
{
    char name[NAME_SIZE];
    HELD_FILE(folder);
    int64_t result = held_load(&folder, AT_FDCWD, call->arg[0], 0);
    if (result == 0)
        result = AS_MONITOR(SYS_faccessat2, folder.pin.fd, ".", X_OK, AT_EACCESS);
    if (result == 0 && !may_chroot())
        return refuse(EPERM, "it needs root, and `capabilities: [sys_chroot]`", "chroot");
    if (result == 0)
        result = descriptor_name(folder.pin.fd, name);
    return result < 0 ? result : task_set_root(name);
}

int64_t sys_getcwd(const struct call *call)
{
    char host[NAME_SIZE];
    char seen[sizeof "(unreachable)" + NAME_SIZE];
    const int64_t result = AS_MONITOR(SYS_getcwd, host, PATH_MAX);
    if (result < 0)
        return result;
    const char *name = name_map_seen(host);
    const bool outside = name == host && host[0] == '/' && *name_map_root() != '\0';
    const size_t size = format(seen, sizeof seen, "%s%s", outside ? "(unreachable)" : "", name) + 1;
    return size > call->arg[1] ? -ERANGE : program_store(call->arg[0], seen, size) ? (int64_t)size : -EFAULT;
}
