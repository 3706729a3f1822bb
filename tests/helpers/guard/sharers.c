/* What a process that shares the program's memory can leave behind for the others. */
#include "tests/helpers/guard/cases.h"

#include <linux/futex.h>
#include <sched.h>

static _Alignas(16) char stack[16 * PAGE];

static void in_sharer(int (*body)(void *), int flags)
{
    MUST(waitpid((pid_t)tried(clone(body, stack + sizeof stack, CLONE_VM | SIGCHLD | flags, NULL)), NULL, 0));
}

static struct robust_list_head head;
static struct {
    struct robust_list link;
    volatile uint32_t word;
} mutex;

static int die_holding_mutex(void *unused)
{
    (void)unused;
    head = (struct robust_list_head){{&mutex.link}, sizeof mutex.link, NULL};
    mutex.link.next = &head.list;
    mutex.word = (uint32_t)syscall(SYS_gettid);
    syscall(SYS_set_robust_list, &head, sizeof head);
    return (int)syscall(SYS_kill, mutex.word, SIGKILL);
}

/* It could as well have died with every key open, and with the list pointing into the monitor. */
CASE(kernel_walks_list_of_killed_child)
{
    in_sharer(die_holding_mutex, 0);
    return (mutex.word & FUTEX_OWNER_DIED) != 0;
}

static void *parents_list;

static int ask_for_parents_list(void *unused)
{
    (void)unused;
    size_t size = 0;
    return (int)syscall(SYS_get_robust_list, syscall(SYS_getppid), &parents_list, &size);
}

CASE(kernel_knows_list_of_vfork_parent)
{
    in_sharer(ask_for_parents_list, CLONE_VFORK);
    return parents_list != NULL;
}

static int change_folder_after_exec(void *unused)
{
    (void)unused;
    return execl("/bin/sh", "sh", "-c", "cd ro", NULL);
}

CASE(working_folder_shared_across_exec)
{
    in_sharer(change_folder_after_exec, CLONE_FS | CLONE_VFORK);
    return access("ro", F_OK) != 0;
}
