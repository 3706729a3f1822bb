/* Installs a program's filters, and carries out their actions. seccomp.h explains the two copies. */
#include "monitor/calls/seccomp.h"

#include "abi/hooks.h"
#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/core/space.h"
#include "monitor/plugins/tsc.h"
#include "monitor/reports/decision.h"
#include "monitor/reports/tracer.h"
#include "policy/bpf.h"
#include "runtime/string.h"

#include <linux/audit.h>
#include <linux/prctl.h>
#include <sys/mman.h>

#define STACK_WORDS_MAX 32768 /* the kernel's MAX_INSNS_PER_PATH */
#define ERRNO_MAX 4095
#define SIGSYS_BY_FILTER 1
#define KNOWN_FLAGS                                                                                          \
    (SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH | SECCOMP_FILTER_FLAG_LOG |                 \
     SECCOMP_FILTER_FLAG_SPEC_ALLOW)
#define LISTENER_FLAGS (SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define TEST(test, value, yes, no) BPF_JUMP(BPF_JMP | (test) | BPF_K, (uint32_t)(value), yes, no)

struct lock seccomp_lock;

/* The stacks lie one after the other from filters_start(). These count bytes, under seccomp_lock. */
static uint64_t used, mapped;

/* Strict mode is this filter, except that it kills with SIGKILL. */
static const struct sock_filter strict_code[] = {
    LOAD(offsetof(struct seccomp_data, nr)),
    TEST(BPF_JEQ, SYS_read, 4, 0),
    TEST(BPF_JEQ, SYS_write, 3, 0),
    TEST(BPF_JEQ, SYS_exit, 2, 0),
    TEST(BPF_JEQ, SYS_rt_sigreturn, 1, 0),
    RETURN(SECCOMP_RET_KILL_THREAD),
    RETURN(SECCOMP_RET_ALLOW),
};
static const struct filter_stack strict;

/* Returns room for the next stack, or NULL. It is not taken until `keep` is called. */
static struct filter_stack *reserve(uint64_t length)
{
    const uint64_t end = page_up(used + sizeof(struct filter_stack) + length * sizeof(struct sock_filter));
    if (length > STACK_WORDS_MAX || end > FILTERS_SIZE ||
        (end > mapped && space_map(filters_start() + mapped, end - mapped, KEY_PRIVATE) < 0))
        return NULL;
    mapped = greater(mapped, end);
    struct filter_stack *stack = (struct filter_stack *)(filters_start() + used);
    stack->length = length;
    return stack;
}

/* An equal stack is used again, so that threads or vfork children that all install one filter cost nothing.
 */
static const struct filter_stack *keep(const struct filter_stack *stack)
{
    const size_t size = sizeof *stack + filters_size(stack);
    const struct filter_stack *old = (const struct filter_stack *)filters_start();
    while (old != stack && memcmp(old, stack, size) != 0)
        old = (const struct filter_stack *)(old->words + old->length);
    used += old == stack ? size : 0;
    return old;
}

/* A division by zero kills the thread too, and no thread may end without the monitor. */
static bool may_stop(struct sock_filter step)
{
    const uint32_t action = step.k & SECCOMP_RET_ACTION_FULL;
    if (step.code == (BPF_RET | BPF_K))
        return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG;
    return step.code == (BPF_RET | BPF_A) || step.code == (BPF_ALU | BPF_DIV | BPF_X);
}

/* Classic BPF jumps only forwards, so no filter can get around the test that is put before it. A filter that
 * leaves no room for the test is replaced by one that traps every call. */
static int64_t give_to_kernel(const struct sock_filter *code, size_t length, uint32_t flags,
                              struct sock_filter *copy)
{
    const uint32_t address = offsetof(struct seccomp_data, instruction_pointer);
    const struct sock_filter exempt_monitor[] = {
        LOAD(address + 4),
        TEST(BPF_JEQ, settings.exempt_start >> 32, 0, 4),
        LOAD(address),
        TEST(BPF_JGE, settings.exempt_start, 0, 2),
        TEST(BPF_JGE, settings.exempt_end, 1, 0),
        RETURN(SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_IMM, 0),
    };
    const struct sock_filter trap = RETURN(SECCOMP_RET_TRAP);
    size_t count = COUNT_OF(exempt_monitor);
    memcpy(copy, exempt_monitor, sizeof exempt_monitor);
    if (count + length > BPF_MAXINSNS) {
        code = &trap;
        length = 1;
    }
    for (const struct sock_filter *step = code; step < code + length; step++) {
        copy[count++] = may_stop(*step) ? trap : *step;
    }
    return AS_MONITOR(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                      (&(struct sock_fprog){(uint16_t)count, copy}));
}

/* The kernel checks the code, and under TSYNC that no other thread has a filter which this one lacks. */
static int64_t push_filter(const struct sock_filter *code, size_t length, uint32_t flags,
                           struct sock_filter *copy)
{
    struct task *self = task_self();
    const struct filter_stack *older = self->filters;
    const uint64_t older_length = older != NULL ? older->length : 0;
    struct filter_stack *stack = reserve(1 + length + older_length);
    const int64_t result = stack != NULL ? give_to_kernel(code, length, flags, copy) : -ENOMEM;
    if (result != 0)
        return result;
    stack->words[0] = (struct sock_filter){.k = (uint32_t)length};
    memcpy(stack->words + 1, code, length * sizeof *code);
    if (older != NULL)
        memcpy(stack->words + 1 + length, older->words, older_length * sizeof *code);
    self->filters = keep(stack);
    if ((flags & SECCOMP_FILTER_FLAG_TSYNC) != 0)
        tasks_share_filters();
    return 0;
}

static int64_t set_filter(uint32_t flags, uint64_t address)
{
    struct sock_fprog program;
    if ((flags & LISTENER_FLAGS) != 0 &&
        address != 0) /* libseccomp asks with no filter whether a flag exists */
        return refuse(EINVAL, "its answers could replace a descriptor that the monitor is using",
                      "a listener for a seccomp filter");
    if ((flags & ~KNOWN_FLAGS) != 0)
        return -EINVAL;
    if (!program_load(&program, address, sizeof program))
        return -EFAULT;
    if (program.len == 0 || program.len > BPF_MAXINSNS || program.filter == NULL)
        return -EINVAL;
    struct sock_filter *code = task_spare(sizeof *code * 2 * BPF_MAXINSNS);
    if (code == NULL || !program_load(code, (uint64_t)program.filter, program.len * sizeof *code))
        return code == NULL ? -ENOMEM : -EFAULT;
    lock(&seccomp_lock);
    const int64_t result = push_filter(code, program.len, flags, code + BPF_MAXINSNS);
    unlock(&seccomp_lock);
    return result;
}

static uint32_t mode(void)
{
    return task_self()->filters != NULL || settings.outer_filter ? SECCOMP_MODE_FILTER
                                                                 : SECCOMP_MODE_DISABLED;
}

static int64_t set_strict(void)
{
    struct sock_filter copy[2 * COUNT_OF(strict_code)];
    lock(&seccomp_lock);
    const int64_t result = mode() != SECCOMP_MODE_DISABLED
                               ? -EINVAL
                               : give_to_kernel(strict_code, COUNT_OF(strict_code), 0, copy);
    if (result == 0)
        task_self()->filters = &strict;
    unlock(&seccomp_lock);
    if (result == 0) /* strict mode also takes RDTSC away */
        tsc_prctl(&(struct call){SYS_prctl, {PR_SET_TSC, PR_TSC_SIGSEGV}});
    return result;
}

int64_t sys_seccomp(const struct call *call)
{
    const uint32_t flags = int_arg(call, 1);
    uint32_t action = 0;
    if (int_arg(call, 0) == SECCOMP_SET_MODE_FILTER)
        return set_filter(flags, call->arg[2]);
    if (int_arg(call, 0) == SECCOMP_SET_MODE_STRICT)
        return flags == 0 && call->arg[2] == 0 ? set_strict() : -EINVAL;
    if (int_arg(call, 0) != SECCOMP_GET_ACTION_AVAIL || flags != 0)
        return -EINVAL;
    if (!program_load(&action, call->arg[2], sizeof action))
        return -EFAULT;
    return action == SECCOMP_RET_USER_NOTIF ? -EOPNOTSUPP
                                            : AS_MONITOR(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action);
}

int64_t seccomp_prctl(const struct call *call)
{
    if (int_arg(call, 0) == PR_GET_SECCOMP)
        return mode();
    if (call->arg[1] == SECCOMP_MODE_STRICT)
        return set_strict();
    return call->arg[1] == SECCOMP_MODE_FILTER ? set_filter(0, call->arg[2]) : -EINVAL;
}

void seccomp_inherit(struct task *child)
{
    lock(&seccomp_lock);
    child->filters = task_self()->filters;
    unlock(&seccomp_lock);
}

bool seccomp_adopt(uint64_t address, uint64_t length)
{
    if (length == 0)
        return true;
    struct filter_stack *stack = reserve(length);
    if (stack == NULL || !program_load(stack->words, address, length * sizeof *stack->words))
        return false;
    task_self()->filters = keep(stack);
    return true;
}

/* The most severe action wins, which is the least as a signed number. Among equals the newest does. */
static uint32_t run_filters(const struct filter_stack *stack, const struct call *call)
{
    struct seccomp_data data = {(int32_t)call->number, AUDIT_ARCH_X86_64, program_registers()->rip, {0}};
    memcpy(data.args, call->arg, sizeof data.args);
    if (stack == &strict)
        return bpf_run(strict_code, COUNT_OF(strict_code), &data);
    uint32_t chosen = SECCOMP_RET_ALLOW;
    for (uint64_t at = 0; at < stack->length; at += 1 + stack->words[at].k) {
        const uint32_t result = bpf_run(stack->words + at + 1, stack->words[at].k, &data);
        if ((int32_t)(result & SECCOMP_RET_ACTION_FULL) < (int32_t)(chosen & SECCOMP_RET_ACTION_FULL))
            chosen = result;
    }
    return chosen;
}

/* TRAP, and the two that kill. An unknown action kills the process, as in the kernel. */
static int64_t signal_or_kill(const struct call *call, uint32_t verdict)
{
    struct task *self = task_self();
    const uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    siginfo_t info = {
        .si_signo = SIGSYS, .si_errno = (int32_t)(verdict & SECCOMP_RET_DATA), .si_code = SIGSYS_BY_FILTER};
    info.si_call_addr = (void *)program_registers()->rip;
    info.si_syscall = (int32_t)call->number;
    info.si_arch = AUDIT_ARCH_X86_64;
    if (action == SECCOMP_RET_KILL_THREAD && task_has_siblings())
        return sys_exit(&(struct call){SYS_exit, {128 + SIGSYS}});
    if (self->filters == &strict)
        AS_MONITOR(SYS_kill, self->pid, SIGKILL);
    if (action != SECCOMP_RET_TRAP) /* a forced signal that is blocked ends the process */
        self->signals.mask |= SIGNAL_BIT(SIGSYS);
    sigstack_force(&info);
    return REGISTERS_SET;
}

bool seccomp_stops(const struct call *call, int64_t *result)
{
    const uint32_t verdict = run_filters(task_self()->filters, call);
    const uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return false;
    sigstack_unblock(); /* rt_sigreturn comes with all signals blocked */
    *result = INTERRUPTED;
    if (thread_self()->interrupt)
        return true;
    /* No tracer and no listener can exist, and the kernel then answers ENOSYS. */
    const bool unanswered = action == SECCOMP_RET_TRACE || action == SECCOMP_RET_USER_NOTIF;
    *result = action == SECCOMP_RET_ERRNO ? -(int64_t)lesser(verdict & SECCOMP_RET_DATA, ERRNO_MAX) : -ENOSYS;
    if (settings.hooks != NULL && hooks_of(settings.hooks, call->number)->traced) {
        tracer_enter(call);
        tracer_leave(call, *result);
    }
    if (action != SECCOMP_RET_ERRNO && !unanswered)
        *result = signal_or_kill(call, verdict);
    return true;
}
