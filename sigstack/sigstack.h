/* Signals as the program sees them. Its handlers, masks and alternate stacks are virtual: the kernel knows
 * one handler, and one alternate stack for each thread, and both are the monitor's.
 *
 * No handler of the program's runs inside the monitor. A signal that finds a thread there is held, and is
 * delivered when the thread leaves, with the program's own registers and PKRU. entry.S says what can be
 * trusted of a frame. */
#ifndef LZBOX_SIGSTACK_SIGSTACK_H
#define LZBOX_SIGSTACK_SIGSTACK_H

#include "gate/thread.h"
#include "runtime/lock.h"

#include <signal.h>

#define SIGNAL_COUNT 64
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* The monitor needs these, so they are never really blocked or ignored while the program runs or waits. */
#define RESERVED_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGSYS))
#define RESERVED_COUNT 3

static inline bool is_reserved(int32_t number)
{
    return number >= 1 && number <= SIGNAL_COUNT && (RESERVED_SIGNALS & SIGNAL_BIT(number)) != 0;
}

/* A system call's handler returns this when it has set all the registers itself. */
#define REGISTERS_SET (INT64_MIN + 1)

/* The kernel's struct sigaction. */
struct action {
    uint64_t handler, flags, restorer, mask;
};

/* The program's handlers. They are shared as the kernel shares handlers, by CLONE_SIGHAND. */
struct actions {
    struct lock lock; /* guards the table, and keeps the kernel's actions in step with it */
    struct action action[SIGNAL_COUNT];
    _Atomic bool
        io_is_sigbus; /* F_SETSIG has chosen SIGBUS since it last chose SIGSYS, for which that stands in */
};

/* What the kernel's frame says of the thread's last fault. */
struct fault {
    uint64_t error, trap, address;
};

/* Reserved signals that wait for delivery. The group's lock guards changes, and `set` may be read without it.
 */
struct pending {
    _Atomic uint64_t set;
    siginfo_t info[RESERVED_COUNT];
};

/* What the threads of one process share. */
struct thread_group {
    struct lock lock; /* guards the list of threads, and every struct pending of the process */
    int32_t pid;
    struct signal_state *threads; /* those that can run the program's code */
    struct pending pending;       /* sent to the process */
};

#define NO_CALL_MADE UINT32_MAX

/* A thread's own. Other threads read the atomic fields, and use those that are under the group's lock. */
struct signal_state {
    struct actions *actions;
    _Atomic uint64_t mask;    /* the program's */
    _Atomic uint64_t awaited; /* what the current call waits for, or unblocks while it waits */
    volatile bool stale;      /* the real mask may not be `mask` less the reserved signals */
    volatile bool disturbed;  /* a reserved signal has really arrived, and may have interrupted `call` */
    volatile bool resumed;    /* the monitor has made a real rt_sigreturn since a signal interrupted `call` */
    bool woken;               /* a call that waited under `wait_mask` has ended with EINTR */
    uint32_t call;            /* the number of the call whose result is in the saved %rax, or NO_CALL_MADE */
    uint64_t wait_mask;
    stack_t altstack;
    uint64_t last_context; /* the address of the ucontext in the frame that was written last */
    struct fault fault;
    /* The signal handler fills these slots; si_signo is 0 in an empty one. One slot is enough for the signals
     * that are not reserved, since all of them stay blocked while it is full. */
    siginfo_t held;
    siginfo_t arrived[RESERVED_COUNT];

    struct thread_group *group;
    int32_t tid;
    struct signal_state *next, **link; /* in the group's list, under its lock; `link` is what points here */
    struct pending pending;            /* sent to this thread */
    struct thread_group own_group;     /* in use in the first thread of a process */
};

/* What survives execve, beyond what the kernel keeps. */
struct exec_signals {
    uint64_t mask, ignored;
};

/* Once a process, with all signals blocked: installs the handler for the reserved signals. */
bool sigstack_init(struct actions *actions, struct exec_signals saved);

/* Enters the calling thread in its process's list, before it first unblocks signals; and takes it out, after
 * sigstack_block, when it exits. */
void sigstack_join(int32_t pid, int32_t tid);
void sigstack_leave(void);

/* Sends a reserved signal to a thread of this process. Returns 0, or -ESRCH if the process has no such
 * thread. */
int64_t sigstack_send(int32_t tid, const siginfo_t *info);

/* Makes a SIGSYS that will be sent to a process go on to one of its threads. The code in `info` is negative.
 */
void sigstack_address(siginfo_t *info, int32_t tid);

/* Makes a timer that sends a reserved signal. Returns its id, or a negative errno. */
int64_t sigstack_timer_create(int32_t clock, struct sigevent event);

/* F_SETSIG and F_GETSIG. */
int64_t sigstack_set_io_signal(int32_t fd, int32_t number);
int64_t sigstack_get_io_signal(int32_t fd);

/* Once a thread, with all signals blocked: installs its signal stack. */
bool sigstack_arm(void);

/* Really blocks all signals, for clone, execve and exit, until the monitor is left. False if one is held: the
 * call is then INTERRUPTED. The program's memory must not be touched after this. */
bool sigstack_block(void);

/* Makes the real mask agree with the virtual one, unless a signal is held. */
void sigstack_unblock(void);

/* The state of a child that clone is about to make. */
void sigstack_inherit(struct signal_state *child, struct actions *actions, bool keep_altstack);
void sigstack_clear_handlers(void);

/* After sigstack_block, for execve: also hands the signals that are held back to the kernel. */
struct exec_signals sigstack_save_for_exec(void);

/* Delivers a fault, which cannot be blocked or ignored. */
void sigstack_force(const siginfo_t *info);
extern const siginfo_t protection_fault;

/* Around a call that waits under the mask at `address`. `real` receives the mask for the kernel. */
int64_t sigstack_wait_begin(uint64_t address, uint64_t size, uint64_t *real);
int64_t sigstack_wait_end(int64_t result);

/* Ends the thread's timer, unless it is in a domain that has a time limit. */
void domain_timer_settle(void);

/* The system calls. */
int64_t sigstack_sigaction(int32_t number, uint64_t wanted, uint64_t old, uint64_t size);
int64_t sigstack_sigprocmask(int32_t how, uint64_t wanted, uint64_t old, uint64_t size);
int64_t sigstack_sigpending(uint64_t set, uint64_t size);
int64_t sigstack_sigtimedwait(uint64_t set, uint64_t info, uint64_t timeout, uint64_t size);
int64_t sigstack_sigaltstack(uint64_t wanted, uint64_t old);
int64_t sigstack_sigreturn(void);

/* Upcalls. monitor/entry.c defines them, and says what holds on entry. */

/* The saved registers are those just after a `syscall` that the kernel did not run. */
void monitor_trapped(bool native_abi);

/* The program has faulted. True if the monitor caused that, and has dealt with it. */
bool monitor_faulted(const siginfo_t *info, const struct fault *fault);

/* If the saved %rip is in a stub or a copy, or `site` is not NO_SITE, winds the registers back to the site.
 * `stepping` tells of a single-step trap. Returns false if the program is not to see that trap. */
#define NO_SITE UINT32_MAX
bool monitor_rewind(uint32_t site, bool stepping);

/* Maps a stack for this thread in a domain. Returns its top, or 0. */
uint64_t monitor_domain_stack(uint32_t domain);

/* A confined domain's call is about to end with this errno. For a fault, `info` is that and `address` is
 * %rip. */
void monitor_domain_failed(int32_t error, const siginfo_t *info, uint64_t address);

/* Runs the system call in a domain's registers, as domain_switch_ask has them. May return INTERRUPTED. */
int64_t monitor_domain_call(const struct registers *registers);

/* A signal is about to take its course. Signals may be really blocked. */
void monitor_signalled(const siginfo_t *info);

/* A signal that is no fault could be delivered now. Returns false if the layer above has taken it away. */
bool monitor_admits(const siginfo_t *info);

/* What looks like a fault has interrupted the monitor at `address`. The program may have forged it, unless it
 * has come `again`. May kill the process. */
void monitor_faulted_inside(const siginfo_t *info, uint64_t address, bool again);

/* Writes one line and kills the process. */
_Noreturn void monitor_tampered(const char *what);

#endif
