/* Keeps each thread's robust list, and tells the kernel of it only while that is safe. */
#include "monitor/calls/robust.h"

#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"

#include <linux/futex.h>

static const uint64_t head_size = sizeof(struct robust_list_head);

static void tell_kernel(bool shown)
{
    if (task_self()->robust_list != 0)
        AS_MONITOR(SYS_set_robust_list, shown ? task_self()->robust_list : 0, head_size);
}

/* A thread can be killed inside a domain, and the kernel would then follow the list with its rights. */
static bool robust_may_stay(void)
{
    return task_alone() && settings.domains == NULL;
}

void robust_show(void)
{
    tell_kernel(true);
}

void robust_hide(void)
{
    tell_kernel(false);
}

void robust_restore(void)
{
    tell_kernel(robust_may_stay());
}

/* The head must lie outside the monitor. Then the kernel cannot read it if the thread dies under the
 * monitor's PKRU. */
int64_t sys_set_robust_list(const struct call *call)
{
    if (call->arg[1] != head_size || space_overlaps(call->arg[0], head_size))
        return call->arg[1] != head_size ? -EINVAL : -EFAULT;
    task_self()->robust_list = call->arg[0];
    return robust_may_stay() ? AS_MONITOR(SYS_set_robust_list, call->arg[0], head_size) : 0;
}

int64_t sys_get_robust_list(const struct call *call)
{
    if (int_arg(call, 0) != 0 && int_arg(call, 0) != AS_MONITOR(SYS_gettid))
        return pass(call);
    return program_store(call->arg[2], &head_size, sizeof head_size) &&
                   program_store(call->arg[1], &task_self()->robust_list, sizeof(uint64_t))
               ? 0
               : -EFAULT;
}
