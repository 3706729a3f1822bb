#include "cli/supervisor/liveness.h"

#include <errno.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A pidfd needs no permission, and hidepid does not affect it. Only a process's first thread has one, and
 * only that thread can be a zombie. */
bool thread_has_ended(int32_t tid)
{
    const int fd = (int)syscall(SYS_pidfd_open, tid, 0);
    if (fd < 0)
        return tid <= 0 || errno == ESRCH;
    const bool ended = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 1;
    close(fd);
    return ended;
}

bool process_has_ended(int32_t pid)
{
    struct pollfd process = {.fd = pidfd_open(pid, 0), .events = POLLIN};
    if (process.fd < 0)
        return errno == ESRCH || errno == EINVAL;
    const bool ended = poll(&process, 1, 0) > 0;
    close(process.fd);
    return ended;
}
