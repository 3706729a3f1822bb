/* What the files of sigstack/ share among themselves. sigstack.h describes the layer. */
#ifndef LZBOX_SIGSTACK_INTERNAL_H
#define LZBOX_SIGSTACK_INTERNAL_H

#include "sigstack/sigstack.h"

#define HANDLER_DEFAULT 0
#define HANDLER_IGNORE 1
#define SA_RESTORER 0x04000000
#define SS_AUTODISARM INT32_MIN
#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

/* The kernel's struct ucontext and struct rt_sigframe. */
struct kernel_ucontext {
    uint64_t flags, link;
    stack_t stack;
    struct registers registers;
    uint16_t cs, gs, fs, ss;
    uint64_t error, trap, old_mask, fault_address, xstate, reserved[8];
    uint64_t mask;
};

struct frame {
    uint64_t return_address;
    struct kernel_ucontext context;
    siginfo_t info;
};
_Static_assert(sizeof(struct frame) == FRAME_SIZE, "the kernel's frame");

static inline struct signal_state *signal_state(void)
{
    return thread_self()->signals;
}

/* The kernel is given the monitor's handler for these even while the program leaves them at SIG_DFL. SIGTRAP
 * is among them so that a jump into the int3 of the seccomp backend gets its line. SIGILL and SIGFPE are, so
 * that a plugin is named when it faults, and a confined domain's call ends. SIGXFSZ is, so that the limit
 * that causes it is named. */
static inline bool is_always_caught(int32_t number)
{
    return is_reserved(number) || number == SIGTRAP ||
           (machine.catches_faults && (number == SIGILL || number == SIGFPE)) ||
           (machine.limits_file_size && number == SIGXFSZ);
}

#define FAULT_SIGNALS                                                                                        \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP))

/* A positive code means that the kernel made the signal, or that the program sent it to itself. */
static inline bool is_fault(const siginfo_t *info)
{
    return info->si_code > 0 && (FAULT_SIGNALS & SIGNAL_BIT(info->si_signo)) != 0;
}

/* entry.S, and what it calls in arrive.c */
void sigstack_entry(void);
void sigstack_from_program(struct frame *frame);
int64_t sigstack_from_step_out(const struct frame *frame, uint32_t thread_state);
_Noreturn void sigstack_from_monitor(struct frame *frame);
_Noreturn void sigstack_forged(void);

/* action.c */
struct action action_take(int32_t number); /* for one delivery: SA_RESETHAND takes effect */
_Noreturn void action_die(const siginfo_t *info);

/* altstack.c */
bool altstack_holds(uint64_t address);
int64_t altstack_set(const stack_t *wanted);

/* domain_switch.c. For a frame that is not the monitor's. Does not return if the thread stays in a domain;
 * else makes the frame the program's, and returns false if its signal needs nothing more. */
bool domain_switch_arrive(struct frame *frame);

/* The faults that must stay unblocked, beyond the reserved ones, so that they end only a confined domain's
 * call. `arrived` is the signal that has just come, or 0. */
uint64_t domain_switch_open_faults(int32_t arrived);

/* domain_timer.c */
bool domain_timer_start(void);
bool domain_timer_tick(const siginfo_t *info); /* true if the signal was a tick, which it has counted */
bool domain_timer_expired(void);

/* deliver.c */
void deliver(const siginfo_t *info, bool forced); /* forced: a fault, which cannot be blocked or ignored */
void deliver_landed(const siginfo_t *info, const void *xstate); /* with the vector state still in its frame */
void hold(const siginfo_t *info);
bool take_slot(siginfo_t *slot, siginfo_t *info);
void requeue(const siginfo_t *info);

/* frame.c. frame_take_vectors moves the program's vector state to where frame_push takes it from, and leaves
 * the registers as a handler gets them. The state is in the registers, or else at `saved`, and they are reset
 * already. */
void frame_take_vectors(const void *saved);
bool frame_push(const siginfo_t *info, const struct action *action, uint64_t saved_mask);

/* mask.c */
int64_t mask_set(uint64_t mask); /* 0 or INTERRUPTED */

/* reserved.c. Only the first two are safe in the signal handler, since the others may take the group's lock.
 */
void reserved_arrived(const siginfo_t *info);
bool reserved_has_arrived(int32_t number); /* since the last of the calls below */
uint64_t pending_reserved(void);           /* for this thread or its process */
bool take_reserved(uint64_t set, siginfo_t *info);

/* restart.c */
void restart_inspect(int32_t signal); /* a reserved signal that is no fault has found the program running */
void restart_interrupted(void);       /* such a signal has come, and no handler is to run */

#endif
