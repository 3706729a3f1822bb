/* Keeps the word of each descriptor. descriptors.h has the rules. */
#include "monitor/domains/descriptors.h"

#include "monitor/core/pin.h"
#include "monitor/core/procfs.h"
#include "monitor/core/task.h"
#include "monitor/reports/decision.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { OWNER = 0xf, LENT = 1 << 4, SOCKET = 1 << 5, ONE_USER = 1 << 8 };

static _Atomic uint32_t *words;
static _Atomic uint32_t bound; /* all words from this one on are 0 */
static uint64_t home; /* the `files` of the table that they describe; changes only in a new process */

bool descriptors_init(uint64_t memory)
{
    words = (_Atomic uint32_t *)memory;
    return memory != 0;
}

/* Calls of the parent's other threads have no end here. */
void descriptors_after_fork(void)
{
    if (task_self()->birth.parent_files != home)
        return;
    home = task_self()->files;
    for (uint32_t fd = 0; fd < bound; fd++)
        if (words[fd] >= ONE_USER)
            words[fd] %= ONE_USER;
}

static bool has_word(int32_t fd)
{
    return (uint32_t)fd < DESCRIPTORS_MAX && task_self()->files == home;
}

static int64_t close_plainly(int32_t fd)
{
    return dispatch_unhooked(&(struct call){SYS_close, {(uint64_t)fd}});
}

/* The kernel reads some files of a procfs out of the program's memory, without regard to keys. The rules deny
 * /proc too, but they go by names, and --permissive lifts them. */
static int64_t inspect(int32_t fd, bool lent, struct stat *status)
{
    if (!has_word(fd))
        return lent ? -EBADF : -EMFILE;
    if (!lent && on_procfs(fd))
        return refuse(EACCES, "it can show the program's memory", "a file of a procfs");
    return AS_MONITOR(SYS_fstat, fd, status);
}

/* The pin waits for a fork. That copies the table before the memory, so a word that was set in between would
 * give the child's domain whichever file had the number before. */
int64_t descriptor_grant(uint32_t domain, int32_t fd, bool lent)
{
    struct stat status = {0};
    PIN(pin);
    if (fd < 0 || pin_use(&pin, fd) < 0)
        return -EBADF;
    const int64_t result = inspect(fd, lent, &status);
    if (result < 0) {
        pin_drop(&pin);
        if (!lent)
            close_plainly(fd);
        return result;
    }
    if (!lent)
        AS_MONITOR(SYS_fcntl, fd, F_SETFD, FD_CLOEXEC);
    for (uint32_t seen = bound; seen <= (uint32_t)fd && !atomic_compare_exchange_weak(&bound, &seen, fd + 1);)
        continue;
    words[fd] = domain | (lent ? LENT : 0) | (S_ISSOCK(status.st_mode) ? SOCKET : 0);
    return 0;
}

void descriptors_revoke(uint32_t first, uint32_t last)
{
    for (uint32_t fd = first; fd <= last && fd < bound && task_self()->files == home; fd++)
        if (words[fd] != 0)
            words[fd] = 0;
}

static bool is_callers(uint32_t word)
{
    return (word & OWNER) == thread_self()->domain;
}

bool descriptor_hold(int32_t fd)
{
    uint32_t word = has_word(fd) ? words[fd] : 0;
    while (is_callers(word) && !atomic_compare_exchange_weak(&words[fd], &word, word + ONE_USER))
        continue;
    return is_callers(word);
}

void descriptor_release(int32_t fd)
{
    uint32_t word = words[fd];
    while (is_callers(word) && word >= ONE_USER &&
           !atomic_compare_exchange_weak(&words[fd], &word, word - ONE_USER))
        continue;
}

bool descriptor_is_socket(int32_t fd)
{
    return has_word(fd) && (words[fd] & SOCKET) != 0;
}

int64_t descriptor_close(const struct call *call)
{
    const int32_t fd = int_arg(call, 0);
    uint32_t word = has_word(fd) ? words[fd] : 0;
    if (!is_callers(word))
        return -EBADF;
    if (word >= ONE_USER || !atomic_compare_exchange_strong(&words[fd], &word, 0))
        return -EBUSY;
    const int64_t result = (word & LENT) != 0 ? 0 : dispatch_call(call);
    if (result == INTERRUPTED || (result == -EPERM && task_self()->denied))
        words[fd] = word; /* the call was not made */
    return result;
}

int64_t descriptors_reset(uint32_t domain)
{
    for (int32_t fd = 0; (uint32_t)fd < bound && has_word(fd); fd++) {
        const uint32_t word = words[fd];
        if ((word & OWNER) != domain)
            continue;
        words[fd] = 0;
        if ((word & LENT) == 0 && close_plainly(fd) == INTERRUPTED) {
            words[fd] = word;
            return INTERRUPTED;
        }
    }
    return 0;
}
