/* Runs the plugins' hooks. A plugin is trusted as the monitor is: it runs with the monitor's PKRU. It may
 * make calls and allocate, so the caller of each function here must hold no lock. Signal handlers wait until
 * the thread leaves the monitor, so one hook never interrupts another on the same thread. */
#ifndef LZBOX_MONITOR_PLUGINS_PLUGIN_H
#define LZBOX_MONITOR_PLUGINS_PLUGIN_H

#include "abi/hooks.h"
#include "gate/vector.h"
#include "monitor/core/call.h"

#include <elf.h>

#define ATTEMPTS 16 /* as deep as signal handlers may nest before an interrupted call is seen twice */

/* A call on its way through the chain. If a signal interrupts it, it is set aside until the program makes it
 * again, so that no hook sees it twice. */
struct attempt {
    union {
        struct lz_call call;
        struct call made; /* as the last plugin left it */
    };
    uint32_t entered; /* a bit for each plugin whose `after` hook is to run */
    uint32_t shared;  /* how many bytes lz_share has handed out */
    struct attempt_key {
        uint64_t rip, rsp, number, domain, arg[6];
    } key; /* the call as the program made it; set only while the attempt is aside */
};

_Static_assert(offsetof(struct lz_call, number) == offsetof(struct call, number) &&
                   offsetof(struct lz_call, arg) == offsetof(struct call, arg),
               "two views of one call");

/* What the plugins keep for one task. Only that task uses it, so it has no lock. It passes to the next thread
 * that gets the task. */
struct plugin_state {
    uint32_t plugin;  /* the index of the one whose hook is running */
    uint32_t attempt; /* the index of the present attempt */
    uint32_t aside;   /* a bit for each attempt that waits for the program to make its call again */
    uint32_t evicted; /* counts the attempts that had to make room, and so chooses the next */
    bool in_event;    /* signals may be really blocked, so a fault could not be caught */
    uint8_t *shared;  /* LZ_SHARE_MAX bytes for each attempt, under the visible key; NULL until needed */
    void *threads[PLUGINS_MAX]; /* what lz_thread returns */
    struct attempt attempts[ATTEMPTS];
    struct borrowed vectors; /* the program's, during a hook with LZ_VECTORS */
};

/* Starts the plugins once the program is loaded. Hides the vDSO in `auxv` if one of them asks for that. */
void plugins_start(const char *program, Elf64_auxv_t *auxv);

/* A new thread or process calls this before it runs any of the program. */
void plugins_born(bool forked);

void plugins_event(enum lz_event event, int32_t value);

/* The two halves of the chain. The first returns the call to make, or NULL if a plugin has answered it. The
 * second takes and returns what a handler does. */
const struct call *plugins_before(const struct call *call);
int64_t plugins_after(const struct call *call, bool was_made, int64_t result);

/* After a protection fault. If it was the trap at a hooked function, runs the hooks and returns true. */
bool plugins_function_trapped(void);

/* A signal has wound the thread back from the address `from`. If that undid the start of a hooked function,
 * the hooks will not run a second time. */
void plugins_rewound(uint64_t from);

/* Passes the processor's counter through the hooks, and returns what the program gets. */
uint64_t plugins_rdtsc(uint64_t counter);

#endif
