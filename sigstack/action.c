/* The program's signal handlers, which are virtual. For a signal with a handler, and for every reserved
 * signal, the kernel is given sigstack_entry. Otherwise it is given the program's own SIG_DFL or SIG_IGN, so
 * that default actions take their native course. The table and the kernel's actions change together, under
 * the table's lock. */
#include "gate/call.h"
#include "gate/program.h"
#include "sigstack/internal.h"

#include <errno.h>

#define SA_EXPOSE_TAGBITS 0x800
#define KERNEL_FLAGS (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_RESTART) /* these act before a handler is entered */
#define KNOWN_FLAGS                                                                                          \
    (KERNEL_FLAGS | SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESETHAND | SA_RESTORER | SA_EXPOSE_TAGBITS)

/* Without a handler of the program's, a call is to be restarted. But SIGBUS also wakes a thread for SIGSYS.
 */
static uint64_t kernel_flags(int32_t number, const struct action *action)
{
    if (number == SIGBUS && action->handler <= HANDLER_IGNORE)
        action = &signal_state()->actions->action[SIGSYS - 1];
    return action->handler > HANDLER_IGNORE ? action->flags & KERNEL_FLAGS : SA_RESTART;
}

/* Sets an action if `wanted` is not NULL, and returns the one before it. The caller holds the lock. */
static int64_t exchange(int32_t number, const struct action *wanted, struct action *old)
{
    const struct action *given = wanted;
    struct action real;
    /* The kernel kills the process for a fault that is ignored, and a confined domain's must end only its
     * call. */
    if (wanted != NULL &&
        (wanted->handler > HANDLER_IGNORE || is_reserved(number) ||
         ((wanted->handler == HANDLER_DEFAULT || machine.confines) && is_always_caught(number)))) {
        /* The restorer never runs. The kernel writes it over the marker that entry.S checks. */
        real = (struct action){(uint64_t)sigstack_entry,
                               kernel_flags(number, wanted) | SA_SIGINFO | SA_ONSTACK | SA_RESTORER,
                               (uint64_t)sigstack_entry, UINT64_MAX};
        given = &real;
    }
    const int64_t result = AS_MONITOR(SYS_rt_sigaction, number, given, old, sizeof old->mask);
    if (result < 0)
        return result;
    struct action *entry = &signal_state()->actions->action[number - 1];
    if (old->handler == (uint64_t)sigstack_entry)
        *old = *entry;
    if (wanted != NULL)
        *entry = *wanted;
    return 0;
}

int64_t sigstack_sigaction(int32_t number, uint64_t wanted, uint64_t old, uint64_t size)
{
    struct action action = {0};
    if (size != sizeof action.mask)
        return -EINVAL;
    if (wanted != 0 && !program_load(&action, wanted, sizeof action))
        return -EFAULT;
    if (number < 1 || number > SIGNAL_COUNT)
        return -EINVAL;
    action.flags &= KNOWN_FLAGS;
    action.mask &= ~UNBLOCKABLE;

    struct actions *actions = signal_state()->actions;
    struct action before = {0};
    lock(&actions->lock);
    const int64_t result = exchange(number, wanted != 0 ? &action : NULL, &before);
    if (number == SIGSYS && wanted != 0)
        exchange(SIGBUS, &actions->action[SIGBUS - 1], &(struct action){0});
    unlock(&actions->lock);
    for (siginfo_t dropped; action.handler == HANDLER_IGNORE && take_reserved(SIGNAL_BIT(number), &dropped);)
        continue;
    return result == 0 && old != 0 && !program_store(old, &before, sizeof before) ? -EFAULT : result;
}

struct action action_take(int32_t number)
{
    struct actions *actions = signal_state()->actions;
    lock(&actions->lock);
    const struct action action = actions->action[number - 1];
    if (action.handler > HANDLER_IGNORE && (action.flags & SA_RESETHAND) != 0) {
        struct action reset = action;
        struct action before = {0};
        reset.handler = HANDLER_DEFAULT;
        exchange(number, &reset, &before);
    }
    unlock(&actions->lock);
    return action;
}

void action_die(const siginfo_t *info)
{
    static const struct action fatal;
    const uint64_t others = ~SIGNAL_BIT(info->si_signo);
    AS_MONITOR(SYS_rt_sigaction, info->si_signo, &fatal, NULL, sizeof others);
    AS_MONITOR(SYS_rt_sigprocmask, SIG_SETMASK, &others, NULL, sizeof others);
    requeue(info);
    for (;;) /* the first process of a pid namespace survives its own signals */
        AS_MONITOR(SYS_exit_group, 128 + info->si_signo);
}

bool sigstack_init(struct actions *actions, struct exec_signals saved)
{
    *signal_state() = (struct signal_state){
        .actions = actions, .mask = saved.mask, .stale = true, .altstack = {.ss_flags = SS_DISABLE}};
    for (int32_t number = 1; number <= SIGNAL_COUNT; number++) {
        const struct action action = {.handler = (saved.ignored & SIGNAL_BIT(number)) != 0};
        struct action before = {0};
        if (!is_always_caught(number))
            continue;
        if (exchange(number, &action, &before) < 0)
            return false;
        if (before.handler == HANDLER_IGNORE) /* lzbox itself has inherited that */
            exchange(number, &(struct action){.handler = HANDLER_IGNORE}, &before);
    }
    return true;
}

void sigstack_clear_handlers(void)
{
    static const struct action cleared;
    struct action before = {0};
    for (int32_t number = 1; number <= SIGNAL_COUNT; number++)
        if (signal_state()->actions->action[number - 1].handler > HANDLER_IGNORE)
            exchange(number, &cleared, &before);
}

void sigstack_inherit(struct signal_state *child, struct actions *actions, bool keep_altstack)
{
    const struct signal_state *parent = signal_state();
    if (actions != parent->actions) {
        lock(&parent->actions->lock);
        *actions = *parent->actions;
        unlock(&parent->actions->lock);
        actions->lock.word = 0;
    }
    /* After fork, `child` is the parent's own state, so what it keeps is read first. */
    const uint64_t mask = parent->mask;
    struct thread_group *group = parent->group;
    const stack_t altstack = keep_altstack ? parent->altstack : (stack_t){.ss_flags = SS_DISABLE};
    *child = (struct signal_state){
        .actions = actions, .mask = mask, .stale = true, .altstack = altstack, .group = group};
}

struct exec_signals sigstack_save_for_exec(void)
{
    const struct signal_state *state = signal_state();
    struct exec_signals saved = {.mask = state->mask};
    for (int32_t number = 1; number <= SIGNAL_COUNT; number++)
        if (state->actions->action[number - 1].handler == HANDLER_IGNORE)
            saved.ignored |= SIGNAL_BIT(number);
    for (siginfo_t info; take_reserved(RESERVED_SIGNALS, &info);)
        requeue(&info);
    return saved;
}
