/* Threads and processes. Each one that shares the address space gets a task of its own; the child of a fork
 * goes on with its copy of the caller's. A child starts inside the monitor with all signals blocked, and runs
 * none of the program's code before it has its signal stack and its selector. */
#ifndef LZBOX_MONITOR_CALLS_CLONE_H
#define LZBOX_MONITOR_CALLS_CLONE_H

#include "monitor/core/task.h"

/* The handlers of the process that this address space was made for. */
extern struct actions process_actions;

/* Gives the calling thread its signal stack and selector, or ends the process. */
void clone_arm(uint64_t program_code);

/* The first thing that a child does, on its own monitor stack. */
void clone_begin(void);

/* Unshares the working directory, which execve leaves shared. Pins do not reach another address space, so the
 * other process could change it during a check. Returns false on failure. */
bool clone_after_exec(void);

/* unshare, for flags that have been checked. */
int64_t clone_unshare(uint64_t flags);

#endif
