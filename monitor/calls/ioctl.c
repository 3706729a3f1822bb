/* ioctl. A driver can do anything, so only requests that are known to be harmless pass. */
#include "monitor/calls/handlers.h"
#include "monitor/paths/held_file.h"
#include "monitor/reports/decision.h"
#include "runtime/string.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/random.h>
#include <linux/sockios.h>

/* clang-format off */
static const uint32_t harmless[] = {
    /* Any descriptor. */
    FIONBIO, FIONREAD, FIOCLEX, FIONCLEX, FIOASYNC, FIOQSIZE,
    /* A terminal's modes, size and job control. Not TIOCSTI or TIOCLINUX, which type into it; not TIOCCONS;
     * and not TIOCSETD, which can make it a network device. */
    TCGETS, TCSETS, TCSETSW, TCSETSF, TCGETS2, TCSETS2, TCSETSW2, TCSETSF2, TCGETA, TCSETA, TCSETAW, TCSETAF,
    TCSBRK, TCSBRKP, TIOCSBRK, TIOCCBRK, TCXONC, TCFLSH, TIOCOUTQ, TIOCEXCL, TIOCNXCL, TIOCGEXCL, TIOCGETD,
    TIOCGWINSZ, TIOCSWINSZ, TIOCSCTTY, TIOCNOTTY, TIOCGPGRP, TIOCSPGRP, TIOCGSID, TIOCGDEV,
    TIOCMGET, TIOCMSET, TIOCMBIS, TIOCMBIC, TIOCGSOFTCAR, TIOCGSERIAL, TIOCGLCKTRMIOS,
    /* The other end of a pseudo-terminal whose master is held. */
    TIOCGPTN, TIOCSPTLCK, TIOCGPTLCK, TIOCGPTPEER, TIOCPKT, TIOCGPKT,
    /* Questions about a socket or an interface. Landlock's scope covers the owner's signals. */
    FIOSETOWN, FIOGETOWN, SIOCSPGRP, SIOCGPGRP, SIOCATMARK, SIOCGSTAMP_OLD, SIOCGSTAMPNS_OLD, SIOCOUTQNSD,
    SIOCGIFNAME, SIOCGIFCONF, SIOCGIFFLAGS, SIOCGIFADDR, SIOCGIFDSTADDR, SIOCGIFBRDADDR, SIOCGIFNETMASK,
    SIOCGIFMETRIC, SIOCGIFMTU, SIOCGIFHWADDR, SIOCGIFINDEX, SIOCGIFTXQLEN, SIOCGIFMAP,
    /* Questions about a file or a device. */
    FIGETBSZ, FS_IOC_FIEMAP, FS_IOC_GETFLAGS, FS_IOC_GETVERSION, FS_IOC_FSGETXATTR,
    BLKGETSIZE, BLKGETSIZE64, BLKSSZGET, BLKPBSZGET, BLKBSZGET, BLKROGET, RNDGETENTCNT,
    /* The kernel demands a source that is open to read and a target that is open to write. */
    FICLONE, FICLONERANGE,
};
/* clang-format on */

int64_t sys_ioctl(const struct call *call)
{
    const uint32_t request = int_arg(call, 1);
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (request == harmless[i])
            return pass(call);

    HELD_FILE(file);
    int64_t result = int_arg(call, 0) < 0 ? -EBADF : held_from_descriptor(&file, int_arg(call, 0));
    if (result < 0)
        return result;
    if (request == TIOCSTI || request == TIOCLINUX)
        return refuse(EPERM, "it would type into the terminal", "ioctl 0x%x", request);
    if (request != FS_IOC_SETFLAGS && request != FS_IOC_FSSETXATTR)
        return refuse(ENOTTY, "the monitor does not know it", "ioctl 0x%x on %s", request, file.name);
    result = held_require_change(&file); /* these work through a read-only descriptor */
    return result < 0 ? result : pass(call);
}
