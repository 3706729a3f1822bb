/* Every way into the monitor's C code from the layers below it: gate/, sigstack/ and runtime/. Each function
 * here only chooses the subsystem that does the work. The headers of those layers declare them.
 *
 * On entry to all of them, PKRU is the monitor's, the thread is on its monitor stack, the selector is open,
 * and the vector registers hold the program's values. No handler of the program's runs until the thread has
 * left the monitor again. The rest differs:
 *
 *     upcall                   called by                  signal mask                  locks held
 *     monitor_begin            a new thread               blocked                      none; a fork's (1)
 *     monitor_enter            the gate, from a stub      open                         none
 *     monitor_trapped          SIGSYS                     open; rt_sigreturn: any (2)  none
 *     monitor_faulted          a fault of the program     blocked, and it opens it     none
 *     monitor_rewind           any signal's delivery      any; it opens it to step     none
 *     monitor_signalled        any signal's delivery      any                          none
 *     monitor_admits           any signal's delivery      any                          none
 *     monitor_faulted_inside   a fault of the monitor     blocked                      any
 *     monitor_store_faulted    program_store              open                         any
 *     monitor_domain_stack     a domain's first call      blocked                      none
 *     monitor_domain_call      lz_domain_syscall          open                         none
 *     monitor_domain_failed    a confined call's error    any                          none
 *     monitor_count_lock       lock and unlock            any                          any
 *     monitor_futex            lock and unlock            any                          any
 *     monitor_stalled          a long wait in lock        any                          any
 *     monitor_tampered         a failed check             any                          any
 *
 * The mask is the kernel's. "Open" means that the reserved signals are not blocked, so a fault on the
 * program's memory comes back as an error. While they are blocked, the kernel kills the process for such a
 * fault. That is safe, but no honest program may meet it, so code that follows a pointer of the program's
 * needs the mask open. sigstack_unblock opens it, and sigstack_block blocks it.
 *
 * (1) The child of a fork starts with every lock below held, and clone_begin releases them.
 * (2) A return through the frame that was written last skips the opening, since it sets the mask itself.
 *
 * The lock order: the plugins' pause, their file channel, code_lock, then seccomp_lock, then the lock of the
 * task lists, then a turn (core/turn.h), then the locks of the limit on descriptors, of the pins and of the
 * turns, then the lock of the signal actions, then that of the thread group. A thread that holds one takes
 * only later ones. */
#include "gate/gate.h"
#include "gate/program.h"
#include "monitor/boot.h"
#include "monitor/calls/clone.h"
#include "monitor/code/fault.h"
#include "monitor/code/rewrite.h"
#include "monitor/code/xol_area.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "monitor/domains/confined.h"
#include "monitor/domains/descriptors.h"
#include "monitor/domains/domain.h"
#include "monitor/plugins/plugin.h"
#include "monitor/plugins/tsc.h"
#include "monitor/reports/report.h"
#include "monitor/reports/tracer.h"
#include "runtime/format.h"

#include <linux/sched.h>

enum { TRAP_PROTECTION = 13, TRAP_PAGE = 14 };

void monitor_begin(void)
{
    static bool booted;
    if (booted) {
        task_self()->call = NULL; /* a child does not return through its clone */
        clone_begin();
        sigstack_join(task_self()->pid, task_self()->tid);
        if (machine.confines && (task_self()->birth.flags & CLONE_VM) == 0)
            descriptors_after_fork();
        plugins_born((task_self()->birth.flags & CLONE_VM) == 0);
    } else {
        booted = true;
        boot_finish();
    }
}

void monitor_enter(uint32_t site)
{
    const bool is_call = rewrite_entered(site);
    thread_self()->signals->call = is_call ? (uint32_t)program_registers()->rax : NO_CALL_MADE;
    if (is_call)
        dispatch();
}

void monitor_trapped(bool native_abi)
{
    struct registers *registers = program_registers();
    if (!native_abi) {
        registers->rax = -ENOSYS;
        return;
    }
    rewrite_count(registers->rip - SYSCALL_SIZE);
    thread_self()->signals->call = (uint32_t)registers->rax;
    dispatch();
}

/* A fault that cannot be the monitor's doing costs no change of the mask. */
bool monitor_faulted(const siginfo_t *info, const struct fault *fault)
{
    const uint64_t address = (uint64_t)info->si_addr;
    const bool on_code =
        fault->trap == TRAP_PAGE && info->si_code == SEGV_ACCERR && fault_may_be_ours(address, 1);
    const bool on_trap = (fault->trap == TRAP_PROTECTION && info->si_code == SI_KERNEL) ||
                         program_registers()->rip == RETURN_TRAP;
    if (info->si_signo != SIGSEGV || (!on_code && !on_trap))
        return false;
    sigstack_unblock();
    return on_code ? fault_on_code(address, fault->error)
                   : rewrite_trapped() || plugins_function_trapped() || tsc_trapped();
}

bool monitor_rewind(uint32_t site, bool stepping)
{
    const uint64_t found_at = program_registers()->rip;
    if (site == NO_SITE && space_overlaps(found_at, 1))
        monitor_tampered("it jumped into the monitor");
    if (stepping)
        sigstack_unblock();
    const bool visible = xol_rewind(stepping) && rewrite_rewind(site, stepping);
    if (program_registers()->rip != found_at)
        plugins_rewound(found_at);
    return visible;
}

void monitor_signalled(const siginfo_t *info)
{
    tracer_signal(info);
    if (info->si_signo == SIGXFSZ && machine.limits_file_size)
        report_file_size();
    plugins_signalled(info->si_signo);
}

bool monitor_admits(const siginfo_t *info)
{
    return plugins_admit_signal(info);
}

void monitor_faulted_inside(const siginfo_t *info, uint64_t address, bool again)
{
    plugins_check_fault(info, address, again);
}

/* The cure takes code_lock, which comes first in the order. */
bool monitor_store_faulted(uint64_t address, uint64_t size)
{
    return thread_self()->locks == 0 && fault_on_store(address, size);
}

uint64_t monitor_domain_stack(uint32_t domain)
{
    return domain_map_stack(domain);
}

int64_t monitor_domain_call(const struct registers *registers)
{
    const struct call call = {
        (uint32_t)registers->r11,
        {registers->rdi, registers->rsi, registers->r12, registers->r10, registers->r8, registers->r9},
    };
    if (thread_is_confined())
        return confined_call(&call);
    return domain_may_call(call.number) ? dispatch_call(&call) : -EPERM;
}

void monitor_domain_failed(int32_t error, const siginfo_t *info, uint64_t address)
{
    confined_report_failure(error, info, address);
}

void monitor_count_lock(int32_t change)
{
    task_count_lock(change);
}

int64_t monitor_futex(_Atomic uint32_t *word, uint32_t operation, uint32_t value, const void *timeout)
{
    return AS_MONITOR(SYS_futex, word, operation, value, timeout);
}

void monitor_stalled(void)
{
    tasks_check_dead(false);
}

void monitor_tampered(const char *what)
{
    char text[512];
    format(text, sizeof text, "in the plugin %s, %s", plugins_running() != NULL ? plugins_running() : "",
           what);
    report_and_kill(plugins_running() != NULL ? text : what);
}
