/* The pool of tasks. */
#include "monitor/core/task.h"

#include "monitor/core/pin.h"
#include "monitor/core/space.h"
#include "runtime/string.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

/* A task's slot holds, from the top: a hole, the task, a hole, and its spare memory. */
#define SPARE_MAX (TASK_STRIDE - sizeof(struct task) - machine.extra_stack - 2 * TASK_GAP)
#define SPARE_KEPT (16 * PAGE)

#define FREE_TASKS_KEPT 8
#define WAIT_SPINS 200

static struct lock tasks_lock;            /* guards the three lists, and the slots */
static struct task *newest;               /* all tasks */
static struct task *free_tasks, *leaving; /* those to use again, and those that wait to become free */
static uint64_t vacated[TASK_MAX / 64];   /* a bit for each slot that has been unmapped again */
static uint32_t slots, slots_used; /* all below the first are mapped; none from the second on has been */
static _Atomic uint32_t running, exiting; /* tasks that are counted; leaving ones that are not */
static _Atomic uint32_t guests;           /* it grows only under tasks_lock */
static _Atomic uint32_t searching;        /* threads that walk the list of all tasks without the lock */
static _Atomic uint64_t last_files;

/* Where a task's mapping starts, and its size. */
static uint64_t mapping_of(const struct task *task)
{
    return (uint64_t)task - thread_shift() - machine.extra_stack;
}

static uint64_t mapping_size(void)
{
    return page_up(machine.extra_stack + thread_shift() + sizeof(struct task));
}

static struct task *map_task(void)
{
    while (slots < slots_used && (vacated[slots / 64] >> slots % 64 & 1) == 0)
        slots++;
    const uint64_t address = image_start() - slots * TASK_STRIDE - TASK_GAP - sizeof(struct task);
    struct task *task = (struct task *)(address + thread_shift());
    const uint64_t low = mapping_of(task);
    const uint64_t size = mapping_size();
    if (slots >= lesser(TASK_MAX, backend()->thread_limit) || space_map(low, size, KEY_PRIVATE) < 0)
        return NULL;
    if (AS_MONITOR(SYS_madvise, low, size, MADV_DONTDUMP) < 0 ||
        !thread_protect(&task->thread, &task->stack)) {
        AS_MONITOR(SYS_munmap, low, size);
        return NULL;
    }
    if (slots == slots_used)
        slots_used++;
    else
        vacated[slots / 64] &= ~(UINT64_C(1) << slots % 64);
    task->pool.older = newest;
    newest = task;
    return task;
}

static struct task *prepare(struct task *task)
{
    if (task != NULL) {
        thread_prepare(&task->thread, &task->stack, &task->signals);
        task->tid = 0;
        task->pins = (struct task_pins){0};
        task->turn.taken = false;
        task->pool.counted = true;
        running++;
    }
    return task;
}

struct task *task_first(void)
{
    return prepare(map_task());
}

static uint64_t spare_end(const struct task *task)
{
    return mapping_of(task) - TASK_GAP;
}

static void drop_spare(struct task *task)
{
    if (task->pool.spare_size != 0)
        AS_MONITOR(SYS_munmap, spare_end(task) - task->pool.spare_size, task->pool.spare_size);
    task->pool.spare_size = 0;
}

void *task_spare(uint64_t size)
{
    struct task *task = task_self();
    size = page_up(size);
    if (size > task->pool.spare_size) {
        drop_spare(task);
        if (size > SPARE_MAX || space_map(spare_end(task) - size, size, KEY_VISIBLE) < 0)
            return NULL;
        task->pool.spare_size = size;
    }
    return (void *)(spare_end(task) - task->pool.spare_size);
}

static void uncount(struct task *task)
{
    running -= task->pool.counted;
    task->pool.counted = false;
}

static void push(struct task **list, struct task *task)
{
    task->pool.next = *list;
    *list = task;
}

/* What a lock guards may be half changed, so nobody can go on after its holder has been killed. */
static void require_no_lock(const struct task *dead)
{
    if (dead->thread.locks != 0)
        monitor_tampered("a process that shared its memory was killed while it held a lock of the monitor");
}

/* The kernel answers ESRCH for a priority-inheriting futex whose owner has exited, even as a zombie. Unlike
 * /proc, it hides nobody; and unlike a pidfd, this needs no descriptor, which the program could replace. */
static bool is_dead(const struct task *task, int32_t tid)
{
    int32_t owner = tid;
    return task->pool.counted && tid != 0 && task->pid != task_self()->pid &&
           AS_MONITOR(SYS_futex, &owner, FUTEX_TRYLOCK_PI_PRIVATE) == -ESRCH && task->tid == tid;
}

/* Threads die only together, so without a guest nobody outlives another's death. */
void tasks_check_dead(bool drop_pins)
{
    searching++;
    for (struct task *task = guests != 0 ? newest : NULL; task != NULL; task = task->pool.older) {
        const int32_t tid = task->tid;
        if ((!drop_pins && task->thread.locks == 0) || !is_dead(task, tid))
            continue;
        require_no_lock(task);
        if (drop_pins)
            pins_forget(task, tid);
    }
    searching--;
}

/* Futex calls ignore keys, so the program can requeue this sleep out of reach. Hence the time limit. It is
 * short only if a task can have died, since there may be thousands of waiters. */
void task_wait(_Atomic uint32_t *word, uint32_t value)
{
    const struct timespec patience = {.tv_nsec = guests != 0 ? 100000000 : 999999999};
    for (uint32_t spins = 0; spins < WAIT_SPINS && *word == value; spins++)
        __builtin_ia32_pause();
    if (*word == value && AS_MONITOR(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, &patience) == -ETIMEDOUT)
        tasks_check_dead(true);
}

void task_wake(_Atomic uint32_t *word, int32_t count)
{
    ++*word;
    AS_MONITOR(SYS_futex, word, FUTEX_WAKE_PRIVATE, count);
}

void task_count_lock(int32_t change)
{
    static const uint64_t ordinary = ~RESERVED_SIGNALS;
    struct task *self = task_self();
    if (self->pool.guest && self->thread.locks == 0) {
        AS_MONITOR(SYS_rt_sigprocmask, SIG_BLOCK, &ordinary, &self->pool.deferred, sizeof ordinary);
        self->pool.deferred = ordinary & ~self->pool.deferred;
    }
    self->thread.locks = (uint16_t)(self->thread.locks + change);
    if (self->pool.guest && self->thread.locks == 0 && self->pool.deferred != 0)
        AS_MONITOR(SYS_rt_sigprocmask, SIG_UNBLOCK, &self->pool.deferred, NULL, sizeof ordinary);
}

static void clean_up(struct task *task)
{
    require_no_lock(task);
    pins_forget(task, task->tid);
    guests -= task->pool.guest;
    gate_clean(&task->thread);
    if (task->pool.spare_size > SPARE_KEPT)
        drop_spare(task);
    uncount(task);
}

/* Frees the leaving tasks that the kernel no longer knows. The caller holds tasks_lock. */
static void collect_leavers(void)
{
    for (struct task **link = &leaving; *link != NULL;) {
        struct task *task = *link;
        if (AS_MONITOR(SYS_tgkill, task->pid, task->tid, 0) != -ESRCH) {
            link = &task->pool.next;
            continue;
        }
        *link = task->pool.next;
        if (task->pool.counted)
            clean_up(task);
        else
            exiting--;
        gate_clean(&task->thread);
        push(&free_tasks, task);
    }
}

struct task *task_new(bool guest)
{
    lock(&tasks_lock);
    if (free_tasks == NULL)
        collect_leavers();
    struct task *task = free_tasks;
    if (task != NULL)
        free_tasks = task->pool.next;
    else
        task = map_task();
    if (task != NULL) {
        task->root = task_self()->root;
        task->directory = task_self()->directory;
        task->pool.guest = guest;
        guests += guest;
    }
    unlock(&tasks_lock);
    return prepare(task);
}

void task_free(struct task *task)
{
    clean_up(task);
    lock(&tasks_lock);
    push(&free_tasks, task);
    unlock(&tasks_lock);
}

void task_leave(struct task *task, bool exits)
{
    lock(&tasks_lock);
    push(&leaving, task);
    if (exits) {
        exiting++;
        uncount(task);
    }
    unlock(&tasks_lock);
}

void tasks_sweep(void)
{
    if (exiting == 0 || backend()->clean == NULL)
        return;
    lock(&tasks_lock);
    collect_leavers();
    unlock(&tasks_lock);
}

bool task_is_only(void)
{
    return task_alone() && newest->pool.older == NULL;
}

bool task_alone(void)
{
    return running == 1;
}

bool task_has_siblings(void)
{
    uint32_t count = 0;
    lock(&tasks_lock);
    for (const struct task *task = newest; task != NULL; task = task->pool.older)
        count += task->pool.counted && task->pid == task_self()->pid;
    unlock(&tasks_lock);
    return count > 1;
}

void tasks_share_filters(void)
{
    lock(&tasks_lock);
    for (struct task *task = newest; task != NULL; task = task->pool.older)
        if (task->pid == task_self()->pid)
            task->filters = task_self()->filters;
    unlock(&tasks_lock);
}

bool tasks_stacks_in(uint32_t domain, void (*visit)(uint64_t top))
{
    bool idle = true;
    lock(&tasks_lock);
    for (const struct task *task = newest; task != NULL; task = task->pool.older)
        idle &= !task->pool.counted || task->thread.domain != domain;
    for (const struct task *task = newest; task != NULL && idle; task = task->pool.older)
        if (task->thread.domain_switch.stacks[domain - 1] != 0)
            visit(task->thread.domain_switch.stacks[domain - 1]);
    unlock(&tasks_lock);
    return idle;
}

uint64_t task_new_files(void)
{
    return ++last_files;
}

/* Readers take no lock, so a name is never removed or changed. Each is kept once. */
int64_t task_set_root(const char *name)
{
    static char names[16 * PAGE];
    const size_t size = strlen(name) + 1;
    lock(&tasks_lock);
    char *kept = names;
    while (*kept != '\0' && strcmp(kept, name) != 0)
        kept += strlen(kept) + 1;
    const bool fits = kept + size < names + sizeof names;
    if (fits)
        memcpy(kept, name, size);
    for (struct task *task = newest; task != NULL && fits; task = task->pool.older)
        if (task->directory == task_self()->directory)
            task->root = strcmp(name, "/") != 0 ? kept : NULL;
    unlock(&tasks_lock);
    return fits ? 0 : -ENOMEM;
}

/* The later layers leave memory in a task for its next thread, and have no way to take it back. */
static bool holds_memory(const struct task *task)
{
    bool holds = task->plugins != NULL || task->slots.area != 0;
    for (uint32_t domain = 0; domain < DOMAINS_MAX; domain++)
        holds |= task->thread.domain_switch.stacks[domain] != 0;
    return holds;
}

/* A search that starts after the caller has seen no guest and no search finds no guest either, and so reads
 * no task. */
static void unmap_surplus(void)
{
    uint32_t kept = 0;
    uint32_t surplus = 0;
    for (struct task **link = &free_tasks; *link != NULL;) {
        struct task *task = *link;
        task->pool.surplus = !holds_memory(task) && ++kept > FREE_TASKS_KEPT;
        surplus += task->pool.surplus;
        if (task->pool.surplus)
            *link = task->pool.next;
        else
            link = &task->pool.next;
    }
    for (struct task **link = &newest; surplus != 0;) {
        struct task *task = *link;
        if (!task->pool.surplus) {
            link = &task->pool.older;
            continue;
        }
        const uint32_t slot = (uint32_t)((image_start() - (uint64_t)task) / TASK_STRIDE);
        *link = task->pool.older;
        vacated[slot / 64] |= UINT64_C(1) << slot % 64;
        slots = (uint32_t)lesser(slots, slot);
        surplus--;
        drop_spare(task);
        AS_MONITOR(SYS_munmap, mapping_of(task), mapping_size());
    }
}

void tasks_before_fork(void)
{
    lock(&tasks_lock);
    collect_leavers();
    if (guests == 0 && searching == 0)
        unmap_surplus();
}

void tasks_after_fork(bool child)
{
    if (child) {
        free_tasks = leaving = NULL;
        exiting = guests = searching = 0;
        task_self()->pool.guest = task_self()->pins.isolated = false;
        for (struct task *task = newest; task != NULL; task = task->pool.older)
            if (task != task_self()) {
                task->pool.counted = false;
                push(&free_tasks, task);
            }
        running = 1;
    }
    unlock(&tasks_lock);
}
