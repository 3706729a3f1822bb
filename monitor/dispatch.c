/* Takes each call to the handler that its row of the syscall table names. The order is fixed: the program's
 * own filters, the tracer, the plugins, the profile's rule for the number, and then the handler. So a call
 * that a plugin has changed is checked as it will be made. No lock is held on entry. monitor/core/call.h
 * declares the ways in. */
#include "abi/settings.h"
#include "include/lzbox/domain.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/seccomp.h"
#include "monitor/core/task.h"
#include "monitor/domains/confined.h"
#include "monitor/domains/domain.h"
#include "monitor/paths/lookup.h"
#include "monitor/plugins/plugin.h"
#include "monitor/reports/decision.h"
#include "monitor/reports/report.h"
#include "monitor/reports/tracer.h"
#include "policy/advice.h"
#include "sigstack/sigstack.h"

int64_t sys_refused(const struct call *call)
{
    const struct syscall_row *row = syscall_row(call->number);
    const char *why = call->number == SYS_ptrace ? ADVICE_PTRACE : "no profile can allow this call";
    /* ENOSYS is what a kernel without the call says, and programs fall back without the user's help. */
    return row->value == EPERM ? refuse(EPERM, why, "%s", row->name) : -row->value;
}

int64_t dispatch_require(uint32_t number)
{
    return enforce(OP_SYSCALL, &(struct target){syscall_row(number)->name, .number = number});
}

static __attribute__((noinline)) bool is_admitted(const struct call *call)
{
    if (machine.confines)
        confined_before_call(call);
    return dispatch_require(call->number) == 0;
}

static int64_t run(const struct call *call)
{
    if (settings.restricts_calls) {
        if (!is_admitted(call))
            return -EPERM;
        if (confined_writes_to_socket(call))
            return confined_send(call);
    }
    /* NOLINTBEGIN(bugprone-branch-clone): rows share handlers */
    switch (call->number) {
#define ROW(number, name, handler, class, ...)                                                               \
    case number:                                                                                             \
        return (class) == CLASS_METADATA && (handler) != sys_access && !paths_are_virtual() ? pass(call)     \
                                                                                            : handler(call);
#include "abi/syscalls.def"
    default:
        if (call->number == LZ_DOMAIN_CONTROL_CALL)
            return confined_control(call);
        return call->number == LZ_DOMAIN_FIND_CALL ? domain_find(call) : -ENOSYS;
    }
    /* NOLINTEND(bugprone-branch-clone) */
}

/* A domain's paths may be secrets, so the supervisor hears of its calls only when they are denied. */
static inline bool is_of_interest(const struct call *call, int64_t result)
{
    const uint64_t bits =
        result >= 0    ? settings.observed_calls[call->number % SYSCALL_LIMIT / 64] >> call->number % 64
        : result > -64 ? settings.explained_errors >> -result
                       : 0;
    return (bits & 1) != 0 && !task_self()->denied && thread_self()->domain == 0;
}

inline __attribute__((always_inline)) int64_t dispatch_unhooked(const struct call *call)
{
    task_self()->call = call;
    task_self()->denied = false;
    const int64_t result = run(call);
    if (is_of_interest(call, result))
        report_result(call, result);
    task_self()->call = NULL;
    return result;
}

/* The trace shows the call as the program made it, and the result that the program gets. The hooks return
 * before the call is made, since each frame that spans a system call costs a mispredicted return. */
inline __attribute__((always_inline)) int64_t dispatch_call(const struct call *call)
{
    static const struct call_hooks none;
    const struct call_hooks *hooks = settings.hooks != NULL ? hooks_of(settings.hooks, call->number) : &none;
    tasks_sweep();
    /* All signals are blocked on entry to rt_sigreturn, and a hook may fault. */
    if (hooks != &none && call->number == SYS_rt_sigreturn)
        sigstack_unblock();
    if (hooks->traced)
        tracer_enter(call);
    const struct call *made = hooks->plugins != 0 ? plugins_before(call) : call;
    int64_t result = made != NULL ? dispatch_unhooked(made) : 0;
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
    int64_t result = 0;
    if (task_self()->filters == NULL || !seccomp_stops(&call, &result))
        result = dispatch_call(&call);
    if (result == INTERRUPTED)
        registers->rip -= SYSCALL_SIZE;
    else if (result != REGISTERS_SET)
        registers->rax = result;
}
