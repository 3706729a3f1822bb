/* Which calls, functions and instructions the plugins and the tracer want to see. The command writes this
 * into the image if there is a plugin, a trace, or --rewrite eager; otherwise settings.hooks is NULL. */
#ifndef LZBOX_ABI_HOOKS_H
#define LZBOX_ABI_HOOKS_H

#include "abi/plugin_libc.h"
#include "abi/syscall_table.h"
#include "include/lzbox/plugin.h"

#define PLUGINS_MAX 8
#define FUNCTIONS_MAX 64

struct call_hooks {
    uint8_t plugins; /* a bit for each plugin that wants the call */
    bool traced;
};

struct plugin {
    struct lz_plugin self;      /* a copy; the members that its version lacks are 0 */
    const struct lz_libc *libc; /* NULL in a freestanding plugin */
    uint64_t start, end;        /* of its memory in the image */
    uint32_t library;           /* its index among those of the image */
    char name[64];
    char settings[2048]; /* each key and each value ends with a NUL, and an empty key ends them all */
};

struct named_function {
    char name[126];
    uint8_t plugin, index;
};

struct hooks {
    bool tracing, timed; /* --trace-summary needs the times */
    bool copying;        /* the trace has lines, and so needs the buffers of calls */
    bool eager, hide_vdso, trap_tsc;
    bool sees_signals;  /* some plugin has an `event` or a `signal` hook */
    bool sees_restarts; /* some plugin has LZ_RESTARTS */
    bool has_libc;      /* some plugin has */
    bool uses_files;    /* some plugin needs the channels of abi/plugin_files.h */
    uint32_t plugin_count, function_count;
    struct call_hooks calls[SYSCALL_LIMIT];
    uint16_t trace_limits[ARG_TYPES]; /* how many bytes the tracer copies of a buffer of each type */
    struct plugin plugins[PLUGINS_MAX];
    struct named_function functions[FUNCTIONS_MAX];
};

static inline const struct call_hooks *hooks_of(const struct hooks *hooks, uint32_t number)
{
    return &hooks->calls[number < SYSCALL_LIMIT ? number : SYSCALL_LIMIT - 1];
}

#endif
