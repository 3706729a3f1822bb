#include "gate/call.h"

#include "gate/backend.h"
#include "gate/domain_switch.h"
#include "gate/gate.h"

/* In kernel.S. Only kernel_spawn and kernel_begin read `gs`. */
typedef int64_t kernel_routine(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                               uint64_t number, uint64_t gadget, const void *gs);
kernel_routine kernel_own, kernel_wait, kernel_delegate, kernel_spawn, kernel_begin, kernel_resume;
extern const uint8_t kernel_wait_window[], kernel_wait_done[], kernel_wait_interrupted[];
extern const uint8_t kernel_delegate_window[], kernel_delegate_done[], kernel_delegate_interrupted[];

void gate_begun(void);

static bool has_begun;

static int64_t through_gadget(kernel_routine *routine, uint64_t arguments[6], uint64_t number,
                              struct thread *child)
{
    enum gadget_use use = GADGET_CALL;
    if (routine == kernel_resume) {
        use = GADGET_RETURN;
        backend()->close(NULL, use);
    } else if (has_begun && thread_self()->gadgets.held[use] != 0) {
        use = GADGET_NESTED;
    }
    const uint64_t gadget = backend()->open(use, number, arguments);
    if (child != NULL)
        backend()->share(child);
    if (routine == kernel_begin)
        backend()->close(NULL, use);
    const int64_t result = routine(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                                   arguments[5], number, gadget, child != NULL ? child + 1 : NULL);
    backend()->close(NULL, use);
    if (child != NULL && (result < 0 || child == thread_self()))
        backend()->close(child, GADGET_BIRTH);
    return result;
}

static inline int64_t call(kernel_routine *routine, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                           uint64_t e, uint64_t f, uint64_t number, struct thread *child)
{
    if (backend() == &backend_sud)
        return routine(a, b, c, d, e, f, number, 0, child != NULL ? child + 1 : NULL);
    return through_gadget(routine, (uint64_t[]){a, b, c, d, e, f}, number, child);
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
    has_begun = true;
    backend()->begin(thread_self()->first);
    monitor_begin();
}

void gate_resume(const void *frame)
{
    call(kernel_resume, (uint64_t)frame, 0, 0, 0, 0, 0, SYS_rt_sigreturn, NULL);
    __builtin_trap();
}

/* Each of these windows lies between a test of `interrupt` and what that test guards. */
uint64_t gate_after_interrupt(uint64_t address, uint64_t rbx)
{
    const bool at_gadget = address - machine.gadgets < GADGETS_SIZE && address % sizeof(uint32_t) == 0;
    const uint64_t place = at_gadget ? rbx - 2 : address;
    if (between(place, kernel_wait_window, kernel_wait_done))
        return (uint64_t)kernel_wait_interrupted;
    if (between(place, kernel_delegate_window, kernel_delegate_done))
        return (uint64_t)kernel_delegate_interrupted;
    if (between(place, domain_switch_resuming, domain_switch_resumed))
        return (uint64_t)domain_switch_resume;
    return between(place, gate_leaving, gate_left) ? (uint64_t)gate_return : address;
}

void gate_tidy(void)
{
    if (atomic_load_explicit(&thread_self()->gadgets.held[GADGET_RETURN], memory_order_relaxed) != 0)
        backend()->close(NULL, GADGET_RETURN);
}

void gate_forget(struct thread *thread)
{
    for (enum gadget_use use = 0; use < GADGET_USES && backend()->close != NULL; use++)
        backend()->close(thread, use);
}
