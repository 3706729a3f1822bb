/* A thread's context: all that the gate and the signal entry know of it. The base of %gs points just past the
 * context, and the program cannot change that base, so it is the one thing that assembly can trust.
 *
 * The last page of the context is under the visible key, and the rest is private. Only the thread itself and
 * its own signal handler use these fields, so they need no lock; `volatile` marks those that the handler
 * changes. */
#ifndef LZBOX_GATE_THREAD_H
#define LZBOX_GATE_THREAD_H

#include "abi/machine.h"
#include "gate/backend.h"
#include "gate/layout.h"

#include <stdatomic.h>
#include <stddef.h>

/* The general registers, in the order of the kernel's sigcontext. */
struct registers {
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip, flags;
};

/* The page under the visible key. It holds what has to be read under the program's PKRU, and no secret of the
 * monitor's. */
struct visible {
    struct registers registers; /* the program's, while the monitor runs; its vector state stays in the CPU */
    uint64_t cs;                /* the program's code segment, which may be the 32-bit one */
    uint64_t iret[5];           /* the frame for the gate's slow way out */
    uint64_t *iret_address;     /* the address of `iret` */
    _Alignas(64) union {
        struct {
            uint8_t checked[2560]; /* the kernel's copy of arguments that a decision has read */
            uint8_t outbox[1024];  /* bytes on their way to the program's memory */
        };
        struct { /* a signal frame on its way there, which is put together only between calls */
            uint8_t frame[512];
            uint8_t xstate[XSTATE_MAX];
        };
    };
    uint8_t unused[192];
    /* The last COMMON_SIZE bytes. */
    uint32_t pkru;    /* "the program's PKRU" for this thread: a domain's while one runs */
    uint8_t selector; /* Syscall User Dispatch reads this */
    bool avx512;      /* whether a return from a domain has those registers to clear */
    uint8_t spare[32];
    const void *domain_enter_six, *domain_syscall, *domain_enter; /* where the public headers jump */
};

/* What a thread keeps for its calls into domains. */
struct domain_switch {
    struct registers registers; /* the domain's, while the monitor runs */
    uint64_t cs;
    uint64_t stacks[DOMAINS_MAX]; /* the top of each, or 0. They pass to the next thread with this context */
    uint64_t caller_rsp, caller_rbp, caller_rip; /* where the current call returns to */
    bool disturbed;          /* the monitor has run during this call, and so must see the return */
    volatile uint32_t ticks; /* of the timer, since the current call into a confined domain began */
    uint64_t caller_fs;      /* what such a call has to leave as it was: the %fs base, */
    struct {
        uint32_t mxcsr;
        uint16_t x87;
    } caller_controls; /* and the floating-point controls */
    _Atomic uint32_t
        timer; /* one more than the number of the thread's timer, or 0; see sigstack/domain_timer.c */
    uint32_t program_pkru; /* what `visible.pkru` is outside all domains */
};

/* The kernel knows these two together as the thread's alternate signal stack. sigstack/entry.S explains why.
 */
struct thread_stack {
    _Alignas(PAGE) uint8_t monitor[34 * PAGE]; /* always private */
    uint8_t landing[LANDING_SIZE];             /* the program may be able to write this */
};

struct signal_state;

struct thread {
    uint64_t stack_word;            /* for domain_switch.S */
    uint8_t unused[PAGE - 576 - 8]; /* the owner of the context may keep its own fields here */
    struct domain_switch domain_switch;
    _Alignas(64) struct backend_state backend;
    _Alignas(64) struct thread *self;
    void *stack;             /* the top of the monitor's stack, which is the start of the landing area */
    uint64_t frame;          /* where the kernel starts a signal frame in the landing area */
    uint64_t saved_rsp;      /* the monitor's, while it has stepped off its stack */
    volatile uint8_t state;  /* THREAD_OUTSIDE and so on, in layout.h */
    volatile bool interrupt; /* a signal is held: do not sleep, and do not leave without delivering it */
    uint16_t locks;          /* how many locks the thread holds or waits for */
    bool first;              /* it is the first thread of its address space */
    uint8_t domain;          /* the domain whose code runs, or for which the monitor runs; else 0 */
    bool has_altstack;       /* the kernel knows its stack, as it still does in the child of a fork */
    struct signal_state *signals;
    _Alignas(64) uint8_t gap[COMMON_SIZE]; /* see thread_shift */
    _Alignas(PAGE) struct visible visible;
};

#define GS_CHECK(member, offset)                                                                             \
    _Static_assert(offsetof(struct thread, member) - sizeof(struct thread) == (size_t)(offset), #member)
GS_CHECK(domain_switch.registers.r8, GS_INSIDE(GS_R8));
GS_CHECK(domain_switch.cs, GS_INSIDE(GS_CS));
GS_CHECK(domain_switch.stacks, GS_DOMAIN_STACKS);
GS_CHECK(domain_switch.caller_rsp, GS_CALLER_RSP);
GS_CHECK(domain_switch.caller_rbp, GS_CALLER_RBP);
GS_CHECK(domain_switch.caller_rip, GS_CALLER_RIP);
GS_CHECK(domain_switch.disturbed, GS_DISTURBED);
GS_CHECK(domain_switch.ticks, GS_TICKS);
GS_CHECK(domain_switch.caller_fs, GS_CALLER_FS);
GS_CHECK(domain_switch.caller_controls, GS_CALLER_CONTROLS);
GS_CHECK(domain_switch.timer, GS_TIMER);
GS_CHECK(domain_switch.program_pkru, GS_PROGRAM_PKRU);
GS_CHECK(gap, -PAGE - COMMON_SIZE);
GS_CHECK(signals, GS_SIGNALS);
GS_CHECK(domain, GS_DOMAIN);
GS_CHECK(self, GS_SELF);
GS_CHECK(stack, GS_STACK);
GS_CHECK(frame, GS_FRAME);
GS_CHECK(saved_rsp, GS_SAVED_RSP);
GS_CHECK(state, GS_STATE);
GS_CHECK(interrupt, GS_INTERRUPT);
GS_CHECK(visible.registers.r8, GS_R8);
GS_CHECK(visible.registers.rdx, GS_RDX);
GS_CHECK(visible.registers.rax, GS_RAX);
GS_CHECK(visible.registers.rcx, GS_RCX);
GS_CHECK(visible.registers.rsp, GS_RSP);
GS_CHECK(visible.registers.rip, GS_RIP);
GS_CHECK(visible.registers.flags, GS_FLAGS);
GS_CHECK(visible.cs, GS_CS);
GS_CHECK(visible.iret, GS_IRET);
GS_CHECK(visible.iret_address, GS_IRET_ADDRESS);
GS_CHECK(visible.pkru, GS_PKRU);
GS_CHECK(visible.selector, GS_SELECTOR);
GS_CHECK(visible.avx512, GS_AVX512);

static inline struct thread *thread_self(void)
{
    struct thread *self;
    __asm__("mov %%gs:%c1, %0" : "=r"(self) : "i"(GS_SELF));
    return self;
}

static inline struct registers *program_registers(void)
{
    return &thread_self()->visible.registers;
}

/* A confined domain must not read the visible page, which holds the program's registers, but the gate and the
 * kernel read the end of that page under its PKRU. So where there is one, each context lies this many bytes
 * higher than its type's alignment says. The gap then falls in the visible page, and the last COMMON_SIZE
 * bytes start one more page, which is under KEY_COMMON. No offset changes, and other sandboxes pay for no
 * further page. */
static inline uint64_t thread_shift(void)
{
    return machine.confines ? COMMON_SIZE : 0;
}

/* True while a confined domain runs on this thread, or the monitor acts with its rights. */
static inline bool thread_is_confined(void)
{
    return (thread_self()->visible.pkru & PKRU_CONFINED) != 0;
}

/* The `checked` and the `outbox` that the caller's PKRU can read. Those of a confined domain follow the
 * context. */
static inline void *checked_arguments(void)
{
    return thread_is_confined() ? (void *)(thread_self() + 1) : thread_self()->visible.checked;
}

static inline uint8_t *outbox(void)
{
    return (uint8_t *)checked_arguments() + sizeof thread_self()->visible.checked;
}

/* Puts the parts of a new context and its stack that are not private under their keys. False on failure. */
bool thread_protect(struct thread *thread, struct thread_stack *stack);

/* Makes a context ready for gate_begin or gate_spawn, as that of a thread that is inside the monitor. */
void thread_prepare(struct thread *thread, struct thread_stack *stack, struct signal_state *signals);

#endif
