/* A task is the monitor's memory for one thread, or for a process that shares this address space.
 *
 * Each task has a slot of its own below the image, under the private key. A task is used again only once the
 * kernel no longer knows its thread, since a thread needs its selector and its stacks up to the very end. A
 * process that shares the address space can be killed anywhere in the monitor while the others live on. */
#ifndef LZBOX_MONITOR_CORE_TASK_H
#define LZBOX_MONITOR_CORE_TASK_H

#include "monitor/core/call.h"
#include "monitor/core/task_parts.h"
#include "sigstack/sigstack.h"

struct task {
    struct thread_stack stack; /* lowest, so that an overflow runs into a hole */
    struct task_names names;
    struct actions actions; /* used only by a process that shares the address space but not the handlers */
    struct xol_area slots;
    /* What every call or fork writes shares a page with the thread, since each page costs a fork two faults.
     */
    union {
        struct thread thread;
        struct {
            uint64_t stack_word; /* the thread's */
            struct signal_state signals;
            int32_t pid, tid; /* the tid is 0 until the thread runs; other tasks read both without a lock */
            /* These are equal in tasks that share the descriptor table, or the working directory. */
            uint64_t files, directory;
            const char *_Atomic root;     /* what chroot has set, or NULL; the same under one `directory` */
            uint64_t robust_list;         /* as the program has set it; see calls/robust.h */
            const struct call *call;      /* the one that is being checked, for reports; else NULL */
            bool denied;                  /* the monitor has denied that call, and has reported it */
            struct plugin_state *plugins; /* NULL if there are none; it passes to the task's next thread */
            /* The program's own seccomp filters, or NULL. Any thread may write this under seccomp_lock. */
            const struct filter_stack *_Atomic filters;
            struct task_pool pool;
            struct task_pins pins;
            struct task_turn turn;
            struct task_birth birth;
            struct task_lineage lineage;
            struct checked_paths *paths; /* where a plugin wants them noted during this call, or NULL */
            uint32_t
                regions_seen; /* the version of the list of regions at its last fault; see code/fault.c */
            uint8_t end;      /* this stays last */
        };
    };
};
_Static_assert(offsetof(struct task, end) <= offsetof(struct task, thread.domain_switch),
               "the task's fields lie in what the thread leaves unused");

static inline struct task *task_self(void)
{
    return (struct task *)((uintptr_t)thread_self() - offsetof(struct task, thread));
}

/* Each returns a task that is ready to start, or NULL if memory has run out. task_first takes no lock, so it
 * works before the caller has a task itself. A guest is a process of its own, such as the child of vfork. */
struct task *task_first(void);
struct task *task_new(bool guest);

/* Frees a task on which nothing runs any more. */
void task_free(struct task *task);

/* Has the task freed once the kernel no longer knows its pid and tid. With `exits`, the task will run no more
 * of the program's code, and stops counting for task_alone at once. */
void task_leave(struct task *task, bool exits);

/* Cleans up after the threads that have exited, where the backend needs that: a thread cannot wipe the gadget
 * that it exits through. Every mediated call starts with this. */
void tasks_sweep(void);

/* Counts the locks that the thread holds. A guest holds them with its signals blocked, so that only SIGKILL
 * can end it there. */
void task_count_lock(int32_t change);

/* For a long wait. Kills the process if a task has died while it held a lock. With `drop_pins`, for which the
 * caller must not hold the pins' lock or a later one, it also ends the pins and turns of the dead. */
void tasks_check_dead(bool drop_pins);

/* task_wait sleeps while the word has that value, or less long; task_wake changes the word and wakes some. */
void task_wait(_Atomic uint32_t *word, uint32_t value);
void task_wake(_Atomic uint32_t *word, int32_t count);

/* True if no other thread or process can use this address space, and so none can race with this one. */
bool task_alone(void);

/* True if no other task is even mapped. */
bool task_is_only(void);

/* False if no other task can change this one's descriptors, working directory or limits. */
static inline bool task_shares_files(void)
{
    return !task_alone() && !task_self()->pins.isolated;
}

/* True if this process has another thread. */
bool task_has_siblings(void);

/* Gives this thread's `filters` to the others of its process. The caller holds seccomp_lock. */
void tasks_share_filters(void);

/* Visits the stack that each task has in a domain. False, with no visit, if a thread is in that domain. */
bool tasks_stacks_in(uint32_t domain, void (*visit)(uint64_t top));

/* Returns a value for `files` or `directory` that no task has. */
uint64_t task_new_files(void);

/* Sets the root of every task that shares this one's working directory. Returns 0, or -ENOMEM. */
int64_t task_set_root(const char *name);

/* Returns at least `size` bytes under the visible key, or NULL. They last until the next call of this. */
void *task_spare(uint64_t size);

/* Fork runs between these two. The first unmaps most free tasks, which would make every fork slow. In the
 * child, every other task becomes free. */
void tasks_before_fork(void);
void tasks_after_fork(bool child);

#endif
