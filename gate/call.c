/* Chooses the routine of kernel.S for each way of call.h, and sends it through the backend if that wants it.
 */
#include "gate/call.h"

#include "gate/domain_switch.h"
#include "gate/gate.h"

extern const uint8_t kernel_wait_window[], kernel_wait_done[], kernel_wait_interrupted[];
extern const uint8_t kernel_delegate_window[], kernel_delegate_done[], kernel_delegate_interrupted[];

void gate_begun(void);

static uint64_t locate(uint64_t rip, uint64_t rbx)
{
    return backend()->locate != NULL ? backend()->locate(rip, rbx) : rip;
}

static inline int64_t call(kernel_routine *routine, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                           uint64_t e, uint64_t f, uint64_t number, struct thread *child)
{
    if (backend()->call == NULL)
        return routine(a, b, c, d, e, f, number, 0, child != NULL ? child + 1 : NULL);
    return backend()->call(routine, (uint64_t[]){a, b, c, d, e, f}, number, child);
}

int64_t gate_syscall(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number)
{
    return call(kernel_own, a, b, c, d, e, f, number, NULL);
}

int64_t gate_wait(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number)
{
    return call(kernel_wait, a, b, c, d, e, f, number, NULL);
}

int64_t gate_delegate(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number)
{
    return call(kernel_delegate, a, b, c, d, e, f, number, NULL);
}

int64_t gate_spawn(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, struct thread *child,
                   uint64_t number)
{
    child->first = child == thread_self();
    return call(kernel_spawn, a, b, c, d, e, 0, number, child);
}

void gate_begin(struct thread *thread)
{
    thread->first = true;
    call(kernel_begin, 0, 0, 0, 0, 0, 0, SYS_arch_prctl, thread);
    __builtin_trap();
}

void gate_begun(void)
{
    if (backend()->begin != NULL)
        backend()->begin(thread_self()->first);
    monitor_begin();
}

void gate_resume(const void *frame)
{
    call(kernel_resume, (uint64_t)frame, 0, 0, 0, 0, 0, SYS_rt_sigreturn, NULL);
    __builtin_trap();
}

/* Each of these ranges lies between a test of `interrupt` and the step that the test guards. A signal there
 * has come too late for the test, so the thread is sent to where the test would have sent it. */
uint64_t gate_after_interrupt(uint64_t address, uint64_t rbx)
{
    const uint64_t place = locate(address, rbx);
    if (between(place, kernel_wait_window, kernel_wait_done))
        return (uint64_t)kernel_wait_interrupted;
    if (between(place, kernel_delegate_window, kernel_delegate_done))
        return (uint64_t)kernel_delegate_interrupted;
    if (between(place, domain_switch_resuming, domain_switch_resumed) ||
        between(place, domain_switch_answering, domain_switch_answer))
        return (uint64_t)domain_switch_resume;
    return between(place, gate_leaving, gate_left) ? (uint64_t)gate_return : address;
}

/* The kernel restarts a call by going back to its `syscall`, which counts as not having made it. */
int64_t gate_delegated_result(const struct registers *found)
{
    const uint64_t place = locate(found->rip, found->rbx);
    if (between(place, kernel_delegate_window, kernel_delegate_done))
        return INTERRUPTED;
    return (int64_t)(place == (uint64_t)kernel_delegate_done ? found->rax : found->r11);
}

void gate_clean(struct thread *thread)
{
    if (backend()->clean != NULL)
        backend()->clean(thread);
}
