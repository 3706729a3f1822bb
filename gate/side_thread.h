/* Runs a short step of the monitor in a thread of its own, for a step that changes the thread for good or
 * that needs descriptors which the program cannot reach.
 *
 * The side thread has copies of the caller's credentials, descriptor table and working folder. It borrows the
 * caller's context and a part of its stack, which is safe because the caller sleeps until it has ended. It
 * blocks every signal, and never runs the program's code. */
#ifndef LZBOX_GATE_SIDE_THREAD_H
#define LZBOX_GATE_SIDE_THREAD_H

#include <stdint.h>

#define SIDE_STACK_SIZE 4096

/* Returns what `step` returns, or -EAGAIN if no thread can start. `step` may use only AS_MONITOR, and no
 * lock.
 */
int64_t side_thread_run(int64_t (*step)(const void *argument), const void *argument);

#endif
