/* Runs the plugins' hooks. No lock of the monitor may be held. */
#ifndef LZBOX_MONITOR_PLUGINS_PLUGIN_H
#define LZBOX_MONITOR_PLUGINS_PLUGIN_H

#include "abi/hooks.h"
#include "gate/vector.h"
#include "monitor/core/call.h"
#include "monitor/startup.h"

#define ATTEMPTS 16 /* as deep as signal handlers may nest before an interrupted call is seen twice */

/* A call on its way through the chain. If a signal interrupts it, it is set aside until the program makes it
 * again, so that no hook sees it twice. */
struct attempt {
    union {
        struct lz_call call;
        struct call made; /* as the last plugin left it */
    };
    uint32_t entered; /* a bit for each plugin that has let it continue */
    uint32_t shared;  /* bytes, from lz_share */
    struct attempt_key {
        uint64_t rip, rsp, number, domain, arg[6];
    } key;
};

_Static_assert(offsetof(struct lz_call, number) == offsetof(struct call, number) &&
                   offsetof(struct lz_call, arg) == offsetof(struct call, arg),
               "two views of one call");

/* A task's. It is kept for the next thread when this one ends. */
struct plugin_state {
    uint32_t plugin;  /* whose hook is running */
    uint32_t attempt; /* the index of the present one */
    uint32_t aside;   /* a bit for each */
    uint32_t evicted;
    bool in_event; /* signals may be really blocked, so a fault could not be caught */
    uint8_t *shared;
    void *threads[PLUGINS_MAX];
    struct attempt attempts[ATTEMPTS];
    struct borrowed vectors;
};

/* Once the program is loaded, and before its auxiliary vector is written. */
void plugins_start(struct startup *startup);

/* The first act of a new thread or process, and the last. These also tell the tracer. */
void plugins_born(bool forked);
void plugins_exit(const struct call *call);
void plugins_signalled(int32_t number);

/* The two halves of the chain. The first returns the call to make, or NULL if a plugin has answered it. The
 * second takes and returns what a handler does. */
const struct call *plugins_before(const struct call *call);
int64_t plugins_after(const struct call *call, bool was_made, int64_t result);

/* The program stands at the entry of these named functions. True if a plugin has answered for it. */
bool plugins_function(uint64_t functions, struct lz_call *call);

/* The program has been wound back to that entry after the hooks ran; and is it there for that reason? */
void plugins_set_entry_aside(void);
bool plugins_resume_entry(void);

uint64_t plugins_rdtsc(uint64_t counter);

#endif
