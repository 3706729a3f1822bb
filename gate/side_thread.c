/* Starts the side thread with an ordinary AS_MONITOR call, on a stack from which that call returns into it.
 */
#include "gate/side_thread.h"

#include "gate/call.h"
#include "gate/thread.h"

#include <errno.h>
#include <linux/sched.h>
#include <signal.h>

struct side_thread {
    uint8_t stack[SIDE_STACK_SIZE];
    /* The epilogue of kernel_own pops these. `entry` is 16-byte aligned, so its function is entered as by a
     * call. */
    uint64_t r12, rbx;
    void (*entry)(uint64_t, uint64_t, struct side_thread *);
    int64_t (*step)(const void *argument);
    const void *argument;
    int64_t result;
};

/* The registers still hold the arguments of clone. The kernel ignores the third. */
static void run(uint64_t flags, uint64_t stack, struct side_thread *side)
{
    (void)flags, (void)stack;
    side->result = side->step(side->argument);
    /* The caller wakes before exit closes the descriptors, and must not find a copy of one still open. */
    AS_MONITOR(SYS_close_range, 0, UINT32_MAX, 0);
    for (;;)
        AS_MONITOR(SYS_exit, 0);
}

int64_t side_thread_run(int64_t (*step)(const void *argument), const void *argument)
{
    static const uint64_t all = UINT64_MAX;
    uint64_t mask = 0;
    _Alignas(16) struct side_thread side = {.entry = run, .step = step, .argument = argument};
    AS_MONITOR(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    const int64_t tid =
        AS_MONITOR(SYS_clone, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK, &side.r12, &side);
    if (backend()->clean != NULL) /* the last call of the side thread has not returned */
        backend()->clean(thread_self());
    AS_MONITOR(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return tid < 0 ? -EAGAIN : side.result;
}
