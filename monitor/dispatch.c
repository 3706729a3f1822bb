#include "monitor/calls/handlers.h"

#include "abi/settings.h"
#include "include/lzbox/domain.h"
#include "monitor/core/task.h"
#include "monitor/domains/domain.h"
#include "monitor/plugins/plugin.h"
#include "monitor/reports/audit_ring.h"
#include "monitor/reports/decision.h"
#include "monitor/reports/tracer.h"
#include "runtime/string.h"
#include "sigstack/sigstack.h"

static int64_t refuse_call(const char *name, int32_t error)
{
    /* ENOSYS is what a kernel without the call says, and programs fall back without the user's help. */
    return error == EPERM ? refuse(error, "no profile can allow this call", "%s", name) : -error;
}

int64_t dispatch_require(uint32_t number)
{
    static const char names[][24] = {
#define FREE(number, name) [number] = #name,
#define MEDIATED(number, name, handler) FREE(number, name)
#include "abi/syscalls.def"
    };
    return enforce(OP_SYSCALL,
                   &(struct target){number < COUNT_OF(names) ? names[number] : "", .number = number});
}

static int64_t run(const struct call *call)
{
    if (dispatch_require(call->number) < 0)
        return -EPERM;
    /* NOLINTBEGIN(bugprone-branch-clone): rows share handlers */
    switch (call->number) {
#define FREE(number, name) case number:
#include "abi/syscalls.def"
        return pass(call);
#define MEDIATED(number, name, handler)                                                                      \
    case number:                                                                                             \
        return handler(call);
#define REFUSED(number, name, error)                                                                         \
    case number:                                                                                             \
        return refuse_call(#name, error);
#include "abi/syscalls.def"
    default:
        return call->number == LZ_DOMAIN_FIND_CALL ? domain_find(call) : -ENOSYS;
    }
    /* NOLINTEND(bugprone-branch-clone) */
}

static inline int64_t run_named(const struct call *call)
{
    audit_ring_set_call((int32_t)call->number);
    const int64_t result = run(call);
    audit_ring_set_call(NO_CALL);
    return result;
}

int64_t dispatch_unhooked(const struct call *call)
{
    return run_named(call);
}

/* The trace shows the call as the program made it, and the result that the program gets. The hooks return
 * before the call is made, since each frame that spans a system call costs a mispredicted return. */
inline __attribute__((always_inline)) int64_t dispatch_call(const struct call *call)
{
    static const struct call_hooks none;
    const struct call_hooks *hooks = settings.hooks != NULL ? hooks_of(settings.hooks, call->number) : &none;
    tasks_sweep();
    if (hooks != &none &&
        call->number == SYS_rt_sigreturn) /* all signals are blocked, and a hook may fault */
        sigstack_unblock();
    if (hooks->traced)
        tracer_enter(call);
    const struct call *made = hooks->plugins != 0 ? plugins_before(call) : call;
    int64_t result = made != NULL ? run_named(made) : 0;
    if (hooks->plugins != 0)
        result = plugins_after(call, made != NULL, result);
    if (hooks->traced)
        tracer_leave(call, result);
    return result;
}

void dispatch(void)
{
    struct registers *registers = program_registers();
    const struct call call = {
        (uint32_t)registers->rax,
        {registers->rdi, registers->rsi, registers->rdx, registers->r10, registers->r8, registers->r9},
    };
    registers->rcx = registers->rip;
    registers->r11 = registers->flags;
    const int64_t result = dispatch_call(&call);
    if (result == INTERRUPTED)
        registers->rip -= SYSCALL_SIZE;
    else if (result != REGISTERS_SET)
        registers->rax = result;
}
