/* The ways in which the monitor makes a system call. They differ in whose PKRU the kernel follows the
 * pointers under, and in whether a signal cuts the call short. Each returns the kernel's result, which is a
 * negative errno on failure. They work only inside the monitor, where the selector is open. */
#ifndef LZBOX_GATE_CALL_H
#define LZBOX_GATE_CALL_H

#include <stdint.h>
#include <sys/syscall.h>

/* The call was not made, or the kernel wants it restarted, because a signal is held. It is negative, so that
 * handlers pass it up like an error; the program then makes its call again after the signal's handler. */
#define INTERRUPTED INT64_MIN

/* A short call with the monitor's own pointers, under the monitor's PKRU. */
#define AS_MONITOR(...) GATE_CALL(gate_syscall, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* The same for a call that may sleep. May return INTERRUPTED. */
#define AS_MONITOR_WAIT(...) GATE_CALL(gate_wait, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* A call under the program's PKRU, whose pointers are the program's or lead to checked_arguments(). May
 * return INTERRUPTED.
 *
 * No decision may rest on the result. If a signal arrives, the result comes out of the signal frame, which
 * before Linux 6.12 the program can rewrite: it may be any value, whether or not the kernel has made the
 * call. */
#define AS_PROGRAM(...) GATE_CALL(gate_delegate, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#define GATE_CALL(way, number, a, b, c, d, e, f, ...)                                                        \
    way((uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), (uint64_t)(e), (uint64_t)(f), (number))

int64_t gate_syscall(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number);
int64_t gate_wait(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number);
int64_t gate_delegate(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                      uint64_t number);

struct registers;
struct thread;

/* clone or clone3 under the program's PKRU, with all signals blocked. Returns only in the parent. The child
 * goes on as after gate_begin(`child`), which for a fork is the caller's own context. */
int64_t gate_spawn(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, struct thread *child,
                   uint64_t number);

/* Makes a prepared context the calling thread's, and calls monitor_begin on its stack. */
_Noreturn void gate_begin(struct thread *thread);

/* rt_sigreturn. The frame must be one that the kernel wrote on the monitor's stack. */
_Noreturn void gate_resume(const void *frame);

/* Returns where the monitor is to resume after a signal, given the interrupted %rip and %rbx. */
uint64_t gate_after_interrupt(uint64_t address, uint64_t rbx);

/* Returns the result of an AS_PROGRAM call that a signal has found with these registers. */
int64_t gate_delegated_result(const struct registers *found);

/* A call that never returns, such as rt_sigreturn or exit, can leave something that the program must not
 * find. This removes it, for the calling thread on its way out of the monitor, or for a dead thread. */
void gate_clean(struct thread *thread);

/* The range of kernel.S, which holds every `syscall` instruction. */
extern const uint8_t guarded_start[], guarded_end[];

#endif
