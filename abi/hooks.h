/* Who wants to hear of what. The command writes this into the image if there is a plugin, a trace, or
 * --rewrite eager; else settings.hooks is NULL. */
#ifndef LZBOX_ABI_HOOKS_H
#define LZBOX_ABI_HOOKS_H

#include "include/lzbox/plugin.h"

#define PLUGINS_MAX 8
#define FUNCTIONS_MAX 64
#define HOOKED_CALLS 512 /* the last stands for every greater number too */

/* What the tracer copies from behind an argument. */
enum capture_kind {
    CAPTURE_NONE,
    CAPTURE_STRING,
    CAPTURE_STRINGS,    /* as in argv */
    CAPTURE_COUNTED,    /* as many bytes as the next argument says, up to `size` */
    CAPTURE_FIXED,      /* `size` bytes */
    CAPTURE_FILLED,     /* this and the next after the call: as many bytes as its result says */
    CAPTURE_FIXED_LATE, /* `size` bytes */
};

struct call_hooks {
    uint8_t plugins; /* a bit for each */
    bool traced;
    bool gated; /* the filter never lets it run in place */
    struct capture {
        uint8_t kind, size;
    } capture[6];
};

struct plugin {
    const struct lz_plugin *self;
    uint32_t library; /* its index among those of the image */
    char name[64];
    char settings[2048]; /* each key and each value ends with a NUL, and an empty key ends them all */
};

struct named_function {
    char name[126];
    uint8_t plugin, index;
};

struct hooks {
    bool tracing, timed; /* --trace-summary needs the times */
    bool eager, hide_vdso, trap_tsc;
    uint32_t plugin_count, function_count;
    struct call_hooks calls[HOOKED_CALLS];
    struct plugin plugins[PLUGINS_MAX];
    struct named_function functions[FUNCTIONS_MAX];
};

static inline const struct call_hooks *hooks_of(const struct hooks *hooks, uint32_t number)
{
    return &hooks->calls[number < HOOKED_CALLS ? number : HOOKED_CALLS - 1];
}

#endif
