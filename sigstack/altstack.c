/* The thread's real alternate signal stack, which entry.S describes, and the program's virtual one. The
 * kernel is never told of the program's, since it might write a frame there with the monitor's rights. */
#include "gate/call.h"
#include "gate/program.h"
#include "sigstack/internal.h"

#include <errno.h>

#define KERNEL_MINSIGSTKSZ 2048

bool sigstack_arm(void)
{
    struct thread *thread = thread_self();
    const stack_t stack = {.ss_sp = (uint8_t *)thread->stack - offsetof(struct thread_stack, landing) -
                                    machine.extra_stack,
                           .ss_size = sizeof(struct thread_stack) + machine.extra_stack};
    /* The kernel refuses to set the stack that a thread is on, even to what it is already. */
    if (!thread->has_altstack)
        thread->has_altstack = AS_MONITOR(SYS_sigaltstack, &stack, NULL) == 0;
    return thread->has_altstack;
}

bool altstack_holds(uint64_t address)
{
    const stack_t *stack = &signal_state()->altstack;
    return (stack->ss_flags & SS_AUTODISARM) == 0 && address - 1 - (uint64_t)stack->ss_sp < stack->ss_size;
}

int64_t altstack_set(const stack_t *wanted)
{
    const int32_t mode = wanted->ss_flags & ~SS_AUTODISARM;
    if (altstack_holds(program_registers()->rsp))
        return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
        return -EINVAL;
    if (mode != SS_DISABLE && wanted->ss_size < KERNEL_MINSIGSTKSZ)
        return -ENOMEM;
    signal_state()->altstack = mode == SS_DISABLE ? (stack_t){.ss_flags = wanted->ss_flags} : *wanted;
    return 0;
}

int64_t sigstack_sigaltstack(uint64_t wanted, uint64_t old)
{
    stack_t before = signal_state()->altstack;
    before.ss_flags &= SS_AUTODISARM;
    before.ss_flags |= before.ss_size == 0 ? SS_DISABLE : altstack_holds(program_registers()->rsp);
    if (wanted != 0) {
        stack_t stack;
        const int64_t result = program_load(&stack, wanted, sizeof stack) ? altstack_set(&stack) : -EFAULT;
        if (result < 0)
            return result;
    }
    return old != 0 && !program_store(old, &before, sizeof before) ? -EFAULT : 0;
}
