/* Makes the monitor's own descriptors, and keeps them from showing in the program's open. pin.h has the
 * rules. */
#include "abi/descriptor_room.h"
#include "monitor/core/file_limit.h"
#include "monitor/core/pin.h"
#include "monitor/core/procfs.h"
#include "monitor/core/turn.h"

#include <asm/ioctls.h>
#include <fcntl.h>
#include <sys/stat.h>

/* Far above what the program will open while one call sleeps, and low enough to keep the table small. */
#define HIGH_ABOVE(fd) (2 * (uint64_t)(fd) + 4096)
/* An open loses the last free number to the monitor now and then. The bound is for a file system that gives
 * EMFILE itself. */
#define FULL_TABLE_TRIES 1000

static _Atomic bool may_hold_locks;

static int64_t copy_from(int64_t fd, uint64_t least)
{
    return AS_MONITOR(SYS_fcntl, fd, F_DUPFD_CLOEXEC, lesser(least, INT32_MAX));
}

/* Under a low limit the copy goes above it, and if possible to where the program cannot raise it. If all that
 * room is full, it goes halfway to the limit. */
static int64_t copy_high(int64_t fd)
{
    int64_t copy = copy_from(fd, HIGH_ABOVE(fd));
    if (copy >= 0)
        return copy;
    const struct rlimit limit = file_limit_raise();
    const uint64_t far = lesser(HIGH_ABOVE(fd), descriptor_limit_shown(limit.rlim_max));
    copy = far > limit.rlim_cur ? copy_from(fd, far) : copy;
    if (copy < 0)
        copy = copy_from(fd, limit.rlim_cur);
    if (copy < 0)
        copy = copy_from(fd, (fd + limit.rlim_cur) / 2);
    file_limit_lower(limit);
    return copy;
}

/* Returns the number that the descriptor has afterwards. */
static int32_t move_high(int32_t fd)
{
    const int64_t copy = copy_high(fd);
    if (copy < 0)
        return fd;
    AS_MONITOR(SYS_close, fd);
    return (int32_t)copy;
}

int64_t pin_create(struct pin *pin, uint32_t number, const uint64_t arg[4])
{
    const bool shared = task_shares_files();
    if (shared)
        turn_take(task_self(), TURN_MONITOR);
    int64_t fd = AS_MONITOR(number, arg[0], arg[1], arg[2], arg[3]);
    bool in_the_way = shared;
    if (fd == -EMFILE) {
        const struct rlimit limit = file_limit_raise();
        fd = AS_MONITOR(number, arg[0], arg[1], arg[2], arg[3]);
        file_limit_lower(limit);
        /* This try too can get a low number, which another thread had held for an instant. */
        in_the_way &= (uint64_t)fd < descriptor_limit_shown(limit.rlim_max);
    }
    if (fd >= 0 && in_the_way)
        fd = move_high((int32_t)fd);
    if (fd >= 0)
        pin_record(pin, (int32_t)fd);
    turn_give(task_self());
    return fd < 0 ? fd : 0;
}

int64_t open_own(struct pin *pin, int32_t dir, const char *path, struct open_how how)
{
    how.flags |= O_CLOEXEC;
    return PIN_CREATE(pin, SYS_openat2, dir, (uint64_t)path, (uint64_t)&how, sizeof how);
}

/* Only the kernel knows of all locks, since one may have come through execve. */
static bool is_locked(int32_t fd)
{
    struct flock any = {.l_type = F_WRLCK};
    return AS_MONITOR(SYS_fcntl, fd, F_OFD_GETLK, &any) == 0 && any.l_type != F_UNLCK;
}

/* With `path`, the copy is an O_PATH descriptor of that. Closing such a one releases no lock. */
static void detach(struct pin *pin, const char *path)
{
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC};
    if (pin->kind == PIN_USE && pin->owner != NULL && (path != NULL || !is_locked(pin->fd))) {
        turn_take(task_self(), TURN_MONITOR);
        int64_t copy =
            path == NULL ? copy_high(pin->fd) : AS_MONITOR(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
        if (copy >= 0 && path != NULL)
            copy = move_high((int32_t)copy);
        if (copy >= 0) {
            pin_drop(pin);
            pin_record(pin, (int32_t)copy);
        }
        turn_give(task_self());
    }
    if (pin->kind == PIN_OWN)
        pin_set_lasting(pin);
}

void pin_detach(struct pin *pin)
{
    detach(pin, pin->fd == AT_FDCWD ? "." : NULL);
}

void pins_before_sharing(void)
{
    static int32_t done_by; /* a pid, since the child of a fork starts with a small table again */
    if (!task_alone() || done_by == task_self()->pid)
        return;
    done_by = task_self()->pid;
    PIN(root);
    if (open_own(&root, AT_FDCWD, "/", (struct open_how){.flags = O_PATH}) == 0)
        root.fd = move_high(root.fd);
}

/* The monitor's turn waits for every `renumber` that has not seen the flag. */
void pins_expect_locks(void)
{
    static _Atomic bool seen_by_all;
    may_hold_locks = true;
    if (!seen_by_all && task_shares_files()) {
        turn_take(task_self(), TURN_MONITOR);
        turn_give(task_self());
        seen_by_all = true;
    }
}

/* The program's open has met a turn of the monitor's, which may have held a lower number or raised the limit.
 * To put that right takes a close, which must not release a POSIX lock. */
static int64_t renumber(int32_t fd, uint64_t flags)
{
    struct rlimit limit = {0};
    PIN(pin);
    if (pin_replace(&pin, fd, fd, PIN_DESPITE_SIGNALS) < 0 || may_hold_locks || is_locked(fd))
        return fd;
    const int64_t lowest = AS_MONITOR(SYS_fcntl, fd, flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
    if (lowest < 0 && (AS_MONITOR(SYS_getrlimit, RLIMIT_NOFILE, &limit) < 0 || (uint64_t)fd < limit.rlim_cur))
        return fd;
    if (lowest > fd) /* the copy is a number of the program's too, which another thread may have pinned */
        pin_drop(&pin);
    if (lowest <= fd || pin_replace(&pin, (int32_t)lowest, (int32_t)lowest, PIN_DESPITE_SIGNALS) == 0)
        AS_MONITOR(SYS_close, lowest > fd ? lowest : fd);
    return lowest > fd ? fd : lowest;
}

static int64_t open_lowest(const struct pin *pin, const char *path, const struct open_how *how)
{
    for (uint32_t tries = 1;; tries++) {
        const uint32_t given = turn_given_by_monitor;
        const int64_t fd = AS_MONITOR_WAIT(SYS_openat2, pin->fd, path, how, sizeof *how);
        if (given == turn_taken_by_monitor || (fd < 0 && (fd != -EMFILE || tries == FULL_TABLE_TRIES)))
            return fd;
        if (fd >= 0)
            return renumber((int32_t)fd, how->flags);
        if (pins_table_is_full("x")) /* this waits until the monitor has given the last free number back */
            return fd;
    }
}

/* Opens while the program's folder stays pinned, which spares the copy. Returns -EWOULDBLOCK if the open
 * could sleep: the file is a FIFO or a device, or has a lease. If it turns into one meanwhile, nothing is
 * unsafe. */
static int64_t open_briefly(const struct pin *pin, const char *path, struct open_how how)
{
    struct stat status = {0};
    if ((how.flags & (O_NONBLOCK | O_DIRECTORY | O_PATH)) != 0 ||
        AS_MONITOR(SYS_newfstatat, pin->fd, path, &status, 0) < 0 || S_ISDIR(status.st_mode))
        return open_lowest(pin, path, &how);
    how.flags |= O_NONBLOCK;
    const int64_t fd = S_ISREG(status.st_mode) ? open_lowest(pin, path, &how) : -EWOULDBLOCK;
    if (fd >= 0)
        AS_MONITOR(SYS_ioctl, fd, FIONBIO, &(int32_t){0});
    return fd;
}

/* In its own turn, the monitor may have raised the limit. */
bool pins_table_is_full(const char *probe)
{
    if (task_shares_files())
        turn_take(task_self(), TURN_PROGRAM);
    const bool full = AS_MONITOR(SYS_openat, -1, probe, O_PATH) == -EMFILE;
    turn_give(task_self());
    return full;
}

int64_t pin_open(struct pin *pin, const char *path, const struct open_how *how)
{
    char own_path[DESCRIPTOR_PATH_SIZE];
    /* An open that meets a raised limit is failed afterwards, which would be too late for these. */
    if ((how->flags & (O_CREAT | O_TRUNC)) != 0 && task_shares_files() && pins_table_is_full("x"))
        return -EMFILE;
    if (pin->kind == PIN_OWN && pin->owner == NULL)
        pin->fd = move_high(pin->fd);
    if (path == NULL) {
        descriptor_path(pin->fd, own_path);
        detach(pin, own_path);
        descriptor_path(pin->fd, own_path);
        path = own_path;
    } else if (pin->owner != NULL) {
        const int64_t fd = pin->kind == PIN_USE ? open_briefly(pin, path, *how) : -EWOULDBLOCK;
        if (fd != -EWOULDBLOCK)
            return fd;
        descriptor_path(pin->fd, own_path);
        detach(pin, own_path);
    }
    return open_lowest(pin, path, how);
}
