/* Threads and processes. */
#ifndef LZBOX_MONITOR_CALLS_CLONE_H
#define LZBOX_MONITOR_CALLS_CLONE_H

#include "monitor/core/task.h"

/* The handlers of the process that this address space was made for. */
extern struct actions process_actions;

/* Gives the calling thread its signal stack and selector, or ends the process. */
void clone_arm(uint64_t program_code);

/* A task that clone has made, on its own stack. */
void clone_begin(void);

/* execve leaves a shared working directory shared, where no claim could hold it still. */
bool clone_after_exec(void);

#endif
