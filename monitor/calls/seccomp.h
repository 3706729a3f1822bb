/* The seccomp filters that a program installs for itself, and strict mode.
 *
 * The kernel never gets such a filter as it is, because it could then fake the result of a call that the
 * monitor makes. It gets a copy that allows everything from the monitor's own instructions, and that traps
 * wherever the original would stop a call. So an allowed free call still runs in place, and every other call
 * reaches the monitor, which runs the originals and carries out their action. A filter does not see the calls
 * of a plugin or of a domain. */
#ifndef LZBOX_MONITOR_CALLS_SECCOMP_H
#define LZBOX_MONITOR_CALLS_SECCOMP_H

#include "monitor/core/task.h"

#include <linux/filter.h>

/* All the filters of a thread, newest first. Each starts with a word whose `k` is its length. A stack never
 * changes and is never freed, so it is read with no lock. */
struct filter_stack {
    uint64_t length; /* in words */
    struct sock_filter words[];
};

static inline size_t filters_size(const struct filter_stack *stack)
{
    return stack != NULL ? stack->length * sizeof *stack->words : 0;
}

/* Guards the making of stacks, and the changing of any task's `filters`. It is held across fork. */
extern struct lock seccomp_lock;

/* For a thread that has filters. True if they stop the call, which has then been traced and has its `result`
 * as from a handler. Does not return if they kill. */
bool seccomp_stops(const struct call *call, int64_t *result);

/* PR_GET_SECCOMP and PR_SET_SECCOMP. */
int64_t seccomp_prctl(const struct call *call);

/* For a child that shares the address space, once its `pid` is set. */
void seccomp_inherit(struct task *child);

/* After execve: takes over the words that the last monitor left at `address`. False if memory has run out. */
bool seccomp_adopt(uint64_t address, uint64_t length);

#endif
