/* ioctl. A driver can do anything, so only requests that are known to be harmless pass.
 *
 * The kernel lets any descriptor of a terminal change it, whatever mode it was opened with. Here that takes a
 * descriptor that is open for writing, or a rule to write the terminal. */
#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/inside.h"
#include "monitor/calls/owner.h"
#include "monitor/paths/held_file.h"
#include "runtime/string.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/random.h>
#include <linux/sockios.h>

/* clang-format off */
static const uint32_t harmless[] = {
    /* Any descriptor. */
    FIONBIO, FIONREAD, FIOCLEX, FIONCLEX, FIOQSIZE,
    /* Questions about a terminal, and giving up the controlling one. */
    TCGETS, TCGETS2, TCGETA, TIOCOUTQ, TIOCGEXCL, TIOCGETD, TIOCGWINSZ, TIOCGPGRP, TIOCGSID, TIOCGDEV, TIOCMGET,
    TIOCGSOFTCAR, TIOCGSERIAL, TIOCGLCKTRMIOS, TIOCGPTN, TIOCGPTLCK, TIOCGPKT, TIOCNOTTY,
    /* Questions about a socket or an interface. */
    FIOGETOWN, SIOCGPGRP, SIOCATMARK, SIOCGSTAMP_OLD, SIOCGSTAMPNS_OLD, SIOCOUTQNSD,
    SIOCGIFNAME, SIOCGIFCONF, SIOCGIFFLAGS, SIOCGIFADDR, SIOCGIFDSTADDR, SIOCGIFBRDADDR, SIOCGIFNETMASK,
    SIOCGIFMETRIC, SIOCGIFMTU, SIOCGIFHWADDR, SIOCGIFINDEX, SIOCGIFTXQLEN, SIOCGIFMAP,
    /* Questions about a file or a device. */
    FIGETBSZ, FS_IOC_FIEMAP, FS_IOC_GETFLAGS, FS_IOC_GETVERSION, FS_IOC_FSGETXATTR,
    BLKGETSIZE, BLKGETSIZE64, BLKSSZGET, BLKPBSZGET, BLKBSZGET, BLKROGET, RNDGETENTCNT,
    /* The kernel demands a source that is open to read and a target that is open to write. */
    FICLONE, FICLONERANGE,
};

/* Left out are TIOCSTI and TIOCLINUX, which type into the terminal; TIOCSIG; TIOCCONS; and TIOCSETD, which can
 * make it a network device. */
static const uint32_t terminal_changes[] = {
    TCSETS, TCSETSW, TCSETSF, TCSETS2, TCSETSW2, TCSETSF2, TCSETA, TCSETAW, TCSETAF, TCSBRK, TCSBRKP, TIOCSBRK,
    TIOCCBRK, TCXONC, TCFLSH, TIOCEXCL, TIOCNXCL, TIOCSWINSZ, TIOCMSET, TIOCMBIS, TIOCMBIC, TIOCSPGRP,
    /* These lead to a writable descriptor: of /dev/tty, and of the other end of a pseudo-terminal. */
    TIOCSCTTY, TIOCGPTPEER, TIOCSPTLCK, TIOCPKT,
};
/* clang-format on */

static bool is_among(uint32_t request, const uint32_t *requests, size_t count)
{
    while (count > 0 && requests[count - 1] != request)
        count--;
    return count > 0;
}

/* The foreground group gets the signals of the terminal's keys, of its resizing and of its hang-up. A shell
 * gives the terminal back to the group that it started in. */
static int64_t set_foreground(int32_t fd, uint64_t address)
{
    int32_t group = 0;
    int64_t result = program_load(&group, address, sizeof group) ? 0 : -EFAULT;
    if (group > 0 && group != settings.shared_group)
        result = inside_require(inside_group(group), "giving the terminal to process group", group);
    /* A new child may be given the terminal before it has made its group. */
    if (result == -ESRCH)
        result = inside_require(inside_process(group), "giving the terminal to process", group);
    return result < 0 ? result : AS_MONITOR_WAIT(SYS_ioctl, fd, TIOCSPGRP, &group);
}

static int64_t change_terminal(const struct call *call, struct held_file *file)
{
    const uint32_t request = int_arg(call, 1);
    struct termios modes;
    int64_t result = AS_MONITOR(SYS_ioctl, file->pin.fd, TCGETS, &modes);
    if (result == 0 && (AS_MONITOR(SYS_fcntl, file->pin.fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        result = held_require(file, OP_WRITE);
    if (result < 0)
        return result;
    pin_detach(&file->pin); /* some of these wait for the output to drain */
    if (request == TIOCSPGRP)
        return set_foreground(file->pin.fd, call->arg[2]);
    /* With an argument of 1, TIOCSCTTY would take the terminal away from another session. */
    return AS_PROGRAM(SYS_ioctl, file->pin.fd, request,
                      request == TIOCSCTTY && !settings.signal_outside ? 0 : call->arg[2]);
}

/* FIOASYNC, FIOSETOWN and SIOCSPGRP do what fcntl does, with the value behind a pointer. */
static int64_t change_signals(int32_t fd, uint32_t request, uint64_t address)
{
    int32_t value = 0;
    int32_t owner = 0;
    int64_t result = request == FIOASYNC ? 0 : AS_MONITOR(SYS_ioctl, fd, FIOGETOWN, &owner); /* a socket? */
    if (result < 0 || !program_load(&value, address, sizeof value))
        return result < 0 ? result : -EFAULT;
    if (request != FIOASYNC)
        return owner_set(fd, value);
    result = value != 0 ? owner_before_async(fd) : 0;
    return result < 0 ? result : AS_MONITOR(SYS_ioctl, fd, FIOASYNC, &value);
}

int64_t sys_ioctl(const struct call *call)
{
    const uint32_t request = int_arg(call, 1);
    if (is_among(request, harmless, COUNT_OF(harmless)))
        return pass(call);

    HELD_FILE(file);
    int64_t result = int_arg(call, 0) < 0 ? -EBADF : held_from_descriptor(&file, int_arg(call, 0));
    if (result < 0)
        return result;
    if (is_among(request, terminal_changes, COUNT_OF(terminal_changes)))
        return change_terminal(call, &file);
    if (request == FIOASYNC || request == FIOSETOWN || request == SIOCSPGRP)
        return change_signals(file.pin.fd, request, call->arg[2]);
    if (request == TIOCSTI || request == TIOCLINUX)
        return refuse(EPERM, "it would type into the terminal", "ioctl 0x%x", request);
    if (request != FS_IOC_SETFLAGS && request != FS_IOC_FSSETXATTR)
        return refuse(ENOTTY, "the monitor does not know it", "ioctl 0x%x on %s", request, file.name);
    result = held_require_change(&file); /* these work through a read-only descriptor */
    return result < 0 ? result : pass(call);
}
