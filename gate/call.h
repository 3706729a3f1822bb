/* The ways to make a system call. Each returns the kernel's result: a negative errno on failure. */
#ifndef LZBOX_GATE_CALL_H
#define LZBOX_GATE_CALL_H

#include <stdint.h>
#include <sys/syscall.h>

/* The call was not made, or the kernel wants it restarted, because a signal is held. It is negative, so that
 * handlers pass it up like an error; the program then makes its call again after the signal's handler. */
#define INTERRUPTED INT64_MIN

/* A short call with the monitor's own pointers, under the monitor's PKRU. */
#define KERNEL(...) GATE_CALL(gate_syscall, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* The same for a call that may sleep. May return INTERRUPTED. */
#define KERNEL_WAIT(...) GATE_CALL(gate_wait, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* A call under the program's PKRU, whose pointers are the program's or lead to checked_arguments(). May
 * return INTERRUPTED. */
#define DELEGATE(...) GATE_CALL(gate_delegate, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#define GATE_CALL(way, number, a, b, c, d, e, f, ...)                                                        \
    way((uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), (uint64_t)(e), (uint64_t)(f), (number))

int64_t gate_syscall(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number);
int64_t gate_wait(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number);
int64_t gate_delegate(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                      uint64_t number);

/* clone or clone3 under the program's PKRU, with all signals blocked. Returns only in the parent. The child
 * goes to gate_begin(`gs`). */
int64_t gate_spawn(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, const void *gs,
                   uint64_t number);

/* Takes the prepared context that ends at `gs`, and calls monitor_begin on its stack. */
_Noreturn void gate_begin(const void *gs);

extern const uint8_t guarded_start[], guarded_end[];
extern const uint8_t gate_wait_done[], gate_wait_interrupted[];
extern const uint8_t gate_delegate_done[], gate_delegate_interrupted[];

#endif
