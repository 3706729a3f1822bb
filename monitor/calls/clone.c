/* The calls that make and end threads and processes. */
#include "monitor/calls/clone.h"

#include "gate/backend.h"
#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/mdwe.h"
#include "monitor/calls/robust.h"
#include "monitor/calls/seccomp.h"
#include "monitor/code/rewrite.h"
#include "monitor/code/shared.h"
#include "monitor/core/pin.h"
#include "monitor/core/space.h"
#include "monitor/core/turn.h"
#include "monitor/plugins/plugin.h"
#include "monitor/reports/decision.h"
#include "monitor/reports/report.h"
#include "monitor/reports/tracer.h"

#include <linux/close_range.h>
#include <linux/sched.h>

#define SHARING (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM)

/* These leave out namespaces, which change what names mean, and CLONE_INTO_CGROUP. The kernel writes through
 * the tid pointers under the program's PKRU. */
#define KNOWN_FLAGS                                                                                          \
    (SHARING | CLONE_PIDFD | CLONE_PTRACE | CLONE_VFORK | CLONE_PARENT | CLONE_SETTLS |                      \
     CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | CLONE_DETACHED | CLONE_UNTRACED | CLONE_CHILD_SETTID |     \
     CLONE_IO | CLONE_CLEAR_SIGHAND)

struct actions process_actions;

void clone_arm(uint64_t program_code)
{
    if (!sigstack_arm() || backend()->arm(program_code) < 0)
        report_fatal(EXIT_UNUSABLE,
                     "cannot guard a thread: the kernel refuses its signal stack or its backend");
}

/* An outer filter may forbid unshare, as Docker's does. No process shares its directory then. */
static bool may_unshare(void)
{
    return AS_MONITOR(SYS_unshare, 0) == 0;
}

bool clone_after_exec(void)
{
    return AS_MONITOR(SYS_unshare, CLONE_FS) == 0 || !may_unshare();
}

/* The kernel gives the child no stack of its own: the monitor sets %rsp when the child leaves it. */
static int64_t spawn(uint32_t number, const struct clone_args *wanted, struct task *child)
{
    if (number != SYS_clone3)
        return gate_spawn(wanted->flags | wanted->exit_signal, 0, wanted->parent_tid, wanted->child_tid,
                          wanted->tls, &child->thread, SYS_clone);
    struct clone_args *checked = checked_arguments();
    *checked = *wanted;
    checked->flags &= ~CLONE_CLEAR_SIGHAND;
    checked->stack = checked->stack_size = 0;
    return gate_spawn((uint64_t)checked, CLONE_ARGS_SIZE_VER0, 0, 0, 0, &child->thread, SYS_clone3);
}

static struct task_birth birth_of(const struct clone_args *wanted)
{
    const struct task_lineage parent = task_self()->lineage;
    const uint64_t mixed = (parent.id ^ parent.id >> 32) * UINT64_C(0x9e3779b97f4a7c15) + parent.children + 1;
    return (struct task_birth){
        wanted->flags, wanted->stack != 0 ? wanted->stack + wanted->stack_size : program_registers()->rsp,
        task_self()->files, (mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9)};
}

static int64_t share_memory(uint32_t number, const struct clone_args *wanted)
{
    struct task *self = task_self();
    const uint64_t flags = wanted->flags;
    /* A process that shares its parent's memory is known by its first task, which also holds its handlers and
     * its group of threads. Another task could outlive that one. */
    if (((flags & CLONE_SIGHAND) != 0 && self->signals.actions != &process_actions) ||
        ((flags & CLONE_THREAD) != 0 && self->pool.guest))
        return refuse(EAGAIN, "this process shares its memory with its parent", "a thread");
    if ((flags & (CLONE_FS | CLONE_THREAD)) == CLONE_FS && !may_unshare())
        return -EPERM;
    if ((flags & CLONE_FILES) != 0)
        pins_before_sharing();
    const bool needs_turn =
        task_shares_files() && (flags & (CLONE_FILES | CLONE_THREAD)) != (CLONE_FILES | CLONE_THREAD);
    struct task *child = task_new((flags & CLONE_THREAD) == 0);
    if (child == NULL)
        return -EAGAIN;
    child->birth = birth_of(wanted);
    child->thread.visible.registers = *program_registers();
    child->pid = flags & CLONE_THREAD ? self->pid : 0;
    child->files = flags & CLONE_FILES ? self->files : task_new_files();
    child->directory = flags & CLONE_FS ? self->directory : task_new_files();
    seccomp_inherit(child);
    sigstack_inherit(&child->signals, flags & CLONE_SIGHAND ? &process_actions : &child->actions,
                     (flags & CLONE_VFORK) != 0);

    child->pins.isolated = (flags & (CLONE_FILES | CLONE_FS | CLONE_THREAD)) == 0;
    self->pins.isolated &= child->pins.isolated;
    /* The child gets a copy of the table or of the limits, so it must be made in the program's turn. It gives
     * that back itself, since the parent of a vfork sleeps. */
    if (needs_turn)
        turn_take(child, TURN_PROGRAM);

    robust_hide();
    const int64_t result = sigstack_block() ? spawn(number, wanted, child) : INTERRUPTED;
    if (result < 0 || (flags & (CLONE_VFORK | CLONE_THREAD)) == CLONE_VFORK) {
        task_free(child);
        robust_restore();
    } else if ((flags & CLONE_THREAD) == 0) {
        child->pid = child->tid = (int32_t)result;
        task_leave(child, false);
    }
    return result;
}

/* Takes every lock, so that none is held by a thread that the child does not have. The only task skips that,
 * since each page that is written around a fork costs both processes a fault. */
static void before_fork(void)
{
    if (task_is_only()) {
        shared_before_fork();
        return;
    }
    lock(&code_lock);
    shared_before_fork();
    lock(&seccomp_lock);
    tasks_before_fork();
    pins_before_fork();
    lock(&task_self()->signals.actions->lock);
}

static void after_fork(bool child)
{
    if (child && mdwe_flags != mdwe_inherited())
        mdwe_flags = mdwe_inherited();
    if (thread_self()->locks == 0)
        return;
    unlock(&task_self()->signals.actions->lock);
    pins_after_fork(child);
    tasks_after_fork(child);
    unlock(&seccomp_lock);
    unlock(&code_lock);
}

static int64_t copy_memory(uint32_t number, const struct clone_args *wanted)
{
    if ((wanted->flags & (CLONE_FILES | CLONE_FS)) != 0)
        return refuse(EPERM, "the other process could replace what the monitor is using",
                      "CLONE_FILES or CLONE_FS without CLONE_VM");
    if ((wanted->flags & CLONE_VFORK) != 0 && !task_alone())
        return refuse(EPERM, "it would hold up every other thread", "CLONE_VFORK without CLONE_VM");
    if (!sigstack_block())
        return INTERRUPTED;
    struct task *self = task_self();
    plugins_before_fork();
    before_fork();
    self->birth = birth_of(wanted); /* the child goes on with its copy of this task */
    const int64_t result = spawn(number, wanted, self);
    after_fork(false);
    plugins_after_fork(result);
    return result;
}

void clone_begin(void)
{
    struct task *self = task_self();
    const uint64_t flags = self->birth.flags;
    if ((flags & CLONE_VM) == 0) {
        after_fork(true);
        sigstack_inherit(&self->signals, &process_actions, true);
    }
    if (self->turn.taken && (flags & CLONE_FILES) == 0)
        pins_close_copies(self->birth.parent_files);
    turn_give(self);
    self->robust_list = 0;
    self->lineage = (struct task_lineage){.id = self->birth.id};
    self->tid = (int32_t)AS_MONITOR(SYS_gettid);
    if ((flags & CLONE_THREAD) == 0)
        self->pid = self->tid;
    clone_arm(program_registers()->rip);
    if ((flags & CLONE_CLEAR_SIGHAND) != 0)
        sigstack_clear_handlers();
    program_registers()->rax = 0;
    program_registers()->rsp = self->birth.stack;
}

static int64_t clone_task(uint32_t number, struct clone_args *wanted)
{
    if ((wanted->flags & ~KNOWN_FLAGS) != 0)
        return refuse(EPERM, "a namespace or a cgroup would be outside the rules", "clone with flags 0x%lx",
                      (uint64_t)(wanted->flags & ~KNOWN_FLAGS));
    /* A thread can be killed inside the monitor, and the kernel then clears this word with its rights. */
    if (space_overlaps(wanted->child_tid, sizeof(int32_t)))
        wanted->child_tid = 0;
    const int64_t result =
        (wanted->flags & CLONE_VM) != 0 ? share_memory(number, wanted) : copy_memory(number, wanted);
    task_self()->lineage.children += result > 0;
    return result;
}

int64_t sys_clone(const struct call *call)
{
    struct clone_args wanted = {.flags = (uint32_t)call->arg[0] & ~CSIGNAL,
                                .exit_signal = call->arg[0] & CSIGNAL,
                                .stack = call->arg[1],
                                .parent_tid = call->arg[2],
                                .child_tid = call->arg[3],
                                .tls = call->arg[4]};
    return clone_task(SYS_clone, &wanted);
}

int64_t sys_clone3(const struct call *call)
{
    struct clone_args wanted;
    const int64_t result =
        program_struct(&wanted, sizeof wanted, CLONE_ARGS_SIZE_VER0, call->arg[0], call->arg[1]);
    if (result < 0)
        return result;
    if ((wanted.stack == 0) != (wanted.stack_size == 0) ||
        (wanted.set_tid == 0) != (wanted.set_tid_size == 0) ||
        (wanted.flags & (CLONE_SIGHAND | CLONE_CLEAR_SIGHAND)) == (CLONE_SIGHAND | CLONE_CLEAR_SIGHAND) ||
        (wanted.flags & ~(UINT32_MAX | CLONE_CLEAR_SIGHAND | CLONE_INTO_CGROUP)) != 0)
        return -EINVAL;
    return wanted.set_tid != 0 ? -EPERM : clone_task(SYS_clone3, &wanted);
}

int64_t sys_fork(const struct call *call)
{
    return clone_task(call->number, &(struct clone_args){.exit_signal = SIGCHLD});
}

int64_t sys_vfork(const struct call *call)
{
    return clone_task(call->number,
                      &(struct clone_args){.flags = CLONE_VM | CLONE_VFORK, .exit_signal = SIGCHLD});
}

/* Exits under the program's PKRU, so that the kernel can clear the tid and release robust mutexes. */
static _Noreturn void end(const struct call *call)
{
    robust_show();
    pass(call);
    monitor_tampered("the kernel did not let a thread exit");
}

int64_t sys_exit(const struct call *call)
{
    struct task *self = task_self();
    if (!sigstack_block())
        return INTERRUPTED;
    plugins_exit(LZ_THREAD_EXIT, int_arg(call, 0));
    tracer_note(TRACE_THREAD_EXITED, int_arg(call, 0));
    sigstack_leave();
    if (self->tid != self->pid) /* the task of a whole process is freed by the one that made it */
        task_leave(self, true);
    end(call);
}

int64_t sys_exit_group(const struct call *call)
{
    rewrite_report();
    if (!sigstack_block())
        return INTERRUPTED;
    plugins_exit(LZ_EXIT, int_arg(call, 0));
    tracer_note(TRACE_EXITED, int_arg(call, 0));
    end(call);
}

/* close_range can unshare the table too, and works where an outer filter forbids unshare. */
int64_t clone_unshare(uint64_t flags)
{
    struct task *self = task_self();
    const bool copies = (flags & CLONE_FILES) != 0 && task_shares_files();
    if (copies)
        turn_take(self, TURN_PROGRAM);
    const int64_t result = flags == CLONE_FILES ? AS_MONITOR(SYS_close_range, UINT32_MAX, UINT32_MAX,
                                                             CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC)
                                                : AS_MONITOR(SYS_unshare, flags);
    if (result == 0 && copies)
        pins_close_copies(self->files);
    turn_give(self);
    if (result == 0 && (flags & CLONE_FILES) != 0)
        self->files = task_new_files();
    if (result == 0 && (flags & CLONE_FS) != 0)
        self->directory = task_new_files();
    return result;
}

int64_t sys_unshare(const struct call *call)
{
    if ((call->arg[0] & ~(uint64_t)SHARING) != 0)
        return refuse(EPERM, "it would be outside the rules", "unshare of a namespace");
    return clone_unshare(call->arg[0]);
}

int64_t sys_set_tid_address(const struct call *call)
{
    return AS_MONITOR(SYS_set_tid_address, space_overlaps(call->arg[0], sizeof(int32_t)) ? 0 : call->arg[0]);
}
