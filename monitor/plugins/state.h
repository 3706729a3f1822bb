/* What the files of this folder share: each task's state, and the way into a hook. */
#ifndef LZBOX_MONITOR_PLUGINS_STATE_H
#define LZBOX_MONITOR_PLUGINS_STATE_H

#include "abi/buffers.h"
#include "abi/settings.h"
#include "gate/vector.h"
#include "monitor/core/task.h"
#include "monitor/plugins/plugin.h"

#define ATTEMPTS 16 /* as deep as signal handlers may nest before an interrupted call is seen twice */
#define HELD_SIGNALS 32
#define RETURNS 64 /* as deep as hooked functions may nest before their returns go unseen */
#define NO_PLUGIN UINT32_MAX

/* A call on its way through the chain. If a signal interrupts it, it is set aside until the program makes it
 * again, so that no hook sees it twice. */
struct attempt {
    union {
        struct lz_call call;
        struct call made; /* as the last plugin left it */
    };
    uint32_t next;             /* the plugin whose `before` hook is to run next */
    uint32_t entered;          /* a bit for each plugin whose `after` hook is to run */
    uint32_t shared;           /* how many bytes lz_share has handed out */
    struct buffer_rooms rooms; /* from lz_buffers_in to lz_buffers_out */
    struct attempt_key {
        uint64_t rip, rsp, number, domain, arg[6];
    } key; /* the call as the program made it; set only while the attempt is aside */
};

_Static_assert(offsetof(struct lz_call, number) == offsetof(struct call, number) &&
                   offsetof(struct lz_call, arg) == offsetof(struct call, arg),
               "two views of one call");

/* A call of a hooked function, whose return address has been replaced. */
struct pending_return {
    uint64_t slot, caller; /* where on the program's stack that address was, and what it was */
    uint64_t functions;    /* a bit for each hook that is to hear of the return */
    uint64_t arg[6];
};

/* What the plugins keep for one task. It passes to the next thread that gets the task. Only that task uses
 * it, so it has no lock, except that fork reads `task`, `older` and `in_libc` of all. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields of every hook share a cache line */
struct plugin_state {
    const struct task *task;
    struct plugin_state *older; /* in the list of all states */
    _Atomic bool in_libc;       /* a hook is running that may hold a lock of its libc */
    bool in_event;              /* the hook that is running is not one of a call */
    bool at_call;               /* the signal that is waiting came during the last hooked call */
    uint32_t plugin;            /* the one whose hook is running, or NO_PLUGIN */
    uint32_t attempt;           /* the index of the present attempt */
    uint32_t aside;             /* a bit for each attempt that waits for the program to make its call again */
    uint32_t evicted;           /* counts the attempts that had to make room, and so chooses the next */
    uint32_t held_count, return_count;
    uint8_t *shared; /* LZ_SHARE_MAX bytes for each attempt, under the visible key; NULL until needed */
    void *threads[PLUGINS_MAX]; /* what lz_thread returns */
    uint64_t fs[PLUGINS_MAX];   /* the %fs base of each plugin that has a libc */
    uint64_t program_fs;        /* during a hook of such a plugin */
    struct attempt attempts[ATTEMPTS];
    struct borrowed vectors;      /* the program's, during a hook with LZ_VECTORS */
    siginfo_t held[HELD_SIGNALS]; /* until the next hooked call */
    struct pending_return returns[RETURNS];
    struct checked_paths paths; /* of the last hooked call */
};

static inline struct plugin_state *plugin_state(void)
{
    return task_self()->plugins;
}

static inline const struct lz_plugin *plugin_at(uint32_t index)
{
    return &settings.hooks->plugins[index].self;
}

/* The plugin whose hook is running. */
static inline const struct plugin *running_plugin(void)
{
    return &settings.hooks->plugins[plugin_state()->plugin];
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_PLUGINS(index) for (uint32_t index = 0; (index) < settings.hooks->plugin_count; (index)++)

/* In plugin.c. Gives the plugin the registers that it uses, and takes them back. */
void hook_enter_fully(struct plugin_state *state);
void hook_leave_fully(struct plugin_state *state);

static inline void hook_enter(struct plugin_state *state, uint32_t index)
{
    state->plugin = index;
    if ((plugin_at(index)->flags & LZ_VECTORS) != 0) /* else the command has made sure that it uses none */
        hook_enter_fully(state);
}

static inline void hook_leave(struct plugin_state *state)
{
    if ((plugin_at(state->plugin)->flags & LZ_VECTORS) != 0)
        hook_leave_fully(state);
    state->plugin = NO_PLUGIN;
}

/* Runs an expression that calls a hook. */
#define AS_PLUGIN(index, expression)                                                                         \
    (hook_enter(plugin_state(), index), (expression), hook_leave(plugin_state()))

/* In services.c. Like program_read, for use inside a hook. */
size_t hook_read(void *to, uint64_t from, size_t size);

/* In chain.c. An attempt also stands for a function's entry, and holds the memory of lz_share for any hook.
 */
struct attempt_key attempt_key(uint64_t number, const uint64_t arg[6]);
struct attempt *attempt_begin(struct plugin_state *state);
void attempt_set_aside(struct plugin_state *state, struct attempt_key key);
struct attempt *attempt_resume(struct plugin_state *state,
                               struct attempt_key key); /* NULL if it is not aside */

#endif
