/* A task is the monitor's memory for one thread, or for a process that shares this address space. */
#ifndef LZBOX_MONITOR_CORE_TASK_H
#define LZBOX_MONITOR_CORE_TASK_H

#include "monitor/code/xol_area.h"
#include "monitor/core/call.h"
#include "sigstack/sigstack.h"

struct task {
    struct thread_stack stack; /* lowest, so that an overflow runs into a hole */
    struct signal_state signals;
    struct task *next;  /* in the list of free or of leaving tasks */
    struct task *older; /* in the list of all tasks */
    int32_t pid, tid;
    uint64_t files;     /* the same in tasks that share a descriptor table */
    uint64_t directory; /* likewise for the working directory */
    bool counted;       /* may still run the program's code */
    bool is_thread;
    struct {
        uint64_t flags, stack;
    } birth;              /* what clone was asked for */
    uint64_t robust_list; /* as the program has set it */
    struct {
        uint64_t address;
        uint32_t version;
    } retried; /* the last fault that needed nothing done, and the list of regions at that time */
    uint64_t spare_size;
    const struct call *call;      /* the one that is being checked, for reports; else NULL */
    struct plugin_state *plugins; /* NULL if there are none */
    struct xol_area slots;
    struct actions actions; /* used only by a process that shares the address space but not the handlers */
    struct thread thread;
};

static inline struct task *task_self(void)
{
    return (struct task *)((uintptr_t)thread_self() - offsetof(struct task, thread));
}

/* Returns NULL if memory has run out. The first call needs no context. */
struct task *task_first(void);
struct task *task_new(void);

/* Nothing runs on it any more. */
void task_free(struct task *task);

/* To be freed once the kernel no longer knows its pid and tid. `exits`: it will run no more of the program.
 */
void task_leave(struct task *task, bool exits);

/* A thread cannot wipe the gadget that it exits through, so the next call of another does. */
void tasks_sweep(void);

/* For a long wait on a lock. Kills the process if a task has died while it held one. */
void tasks_check_lock_holders(void);

/* For a claim that has been waiting for long. */
void tasks_drop_dead_pins(void);

/* True if no other thread or process can use this address space, and so none can race with this one. */
bool task_alone(void);

uint64_t task_new_files(void);

/* At least `size` bytes under the visible key, or NULL. */
void *task_spare(uint64_t size);

/* Around fork. In the child, every other task is gone. */
void tasks_before_fork(void);
void tasks_after_fork(bool child);

#endif
