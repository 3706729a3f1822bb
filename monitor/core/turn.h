/* The monitor and the program take turns with the numbers of the descriptor table.
 *
 * The kernel gives a new descriptor the lowest free number, and the monitor learns which only afterwards.
 * Until it has recorded the number, no mediated call may close it, replace it or take it for the program's.
 * So a thread makes a descriptor for the monitor in the monitor's turn, and those calls run in the program's.
 *
 * Any number of threads can share a turn. A thread that has one must not wait for a pin, or for a call of the
 * program's. */
#ifndef LZBOX_MONITOR_CORE_TURN_H
#define LZBOX_MONITOR_CORE_TURN_H

#include "monitor/core/task.h"

/* How often a thread that sleeps for a turn or a pin can be overtaken. With no overtaking at all, two busy
 * threads would pay a context switch for every call. */
#define OVERTAKING_MAX 256

/* The task is the caller's own, or that of a child that it is making. turn_give also takes a dead one, and
 * does nothing if the task has no turn. */
void turn_take(struct task *task, enum turn_side side);
void turn_give(struct task *task);

/* If turn_given_by_monitor before a call equals turn_taken_by_monitor after it, the monitor has had no turn
 * during that call. */
extern _Atomic uint32_t turn_taken_by_monitor, turn_given_by_monitor;

/* For the child of a fork, in which no other thread has a turn or waits for one. */
void turn_reset(void);

#endif
