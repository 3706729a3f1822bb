/* Raises and lowers the limit on descriptors, where no mediated call of this process can see it. */
#include "monitor/core/file_limit.h"

#include "abi/descriptor_room.h"
#include "monitor/core/turn.h"

static struct lock limit_lock; /* a task that has a turn holds it from the raising to the lowering */
static _Atomic int32_t frozen; /* the pid of a process that is in execve, or 0 */

static int64_t exchange(int32_t pid, const struct rlimit *wanted, struct rlimit *old)
{
    return AS_MONITOR(SYS_prlimit64, pid, RLIMIT_NOFILE, wanted, old);
}

struct rlimit file_limit_raise(void)
{
    struct rlimit before = {0};
    if (task_self()->turn.taken)
        lock(&limit_lock);
    if (exchange(0, NULL, &before) == 0 && frozen != task_self()->pid)
        exchange(0, &(struct rlimit){before.rlim_max, before.rlim_max}, &before);
    return before;
}

/* No lock reaches another process. If one has set the limit meanwhile, its value is put back. */
void file_limit_lower(struct rlimit before)
{
    struct rlimit found = {before.rlim_max, before.rlim_max};
    exchange(0, &before, &found);
    if (found.rlim_cur != before.rlim_max || found.rlim_max != before.rlim_max)
        exchange(0, &found, NULL);
    if (task_self()->turn.taken)
        unlock(&limit_lock);
}

void file_limit_freeze(bool on)
{
    if (!task_shares_files())
        return;
    turn_take(task_self(), TURN_PROGRAM);
    frozen = on ? task_self()->pid : 0;
    turn_give(task_self());
}

int64_t file_limit_exchange(int32_t pid, const struct rlimit *wanted, struct rlimit *old)
{
    struct rlimit real = {0};
    if (task_shares_files())
        turn_take(task_self(), TURN_PROGRAM);
    int64_t result = exchange(pid, NULL, old);
    const uint64_t hard = descriptor_limit_shown(old->rlim_max);
    if (wanted != NULL) {
        real.rlim_max = wanted->rlim_max == hard ? old->rlim_max : descriptor_limit_real(wanted->rlim_max);
        real.rlim_cur = lesser(wanted->rlim_cur, real.rlim_max);
        result = exchange(pid, &real, old);
    }
    turn_give(task_self());
    *old = (struct rlimit){lesser(old->rlim_cur, hard), hard};
    return result;
}
