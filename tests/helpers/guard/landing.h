/* Where the calling thread's monitor stack and landing area lie, as any program can work out. */
#ifndef TESTS_GUARD_LANDING_H
#define TESTS_GUARD_LANDING_H

#include "monitor/core/task.h"

static inline struct task *own_task(void)
{
    uintptr_t gs = 0;
    __asm__ volatile("rdgsbase %0" : "=r"(gs));
    return (struct task *)(gs - sizeof(struct thread) - offsetof(struct task, thread));
}

static inline uintptr_t landing_start(void)
{
    return (uintptr_t)own_task()->stack.landing;
}

#endif
