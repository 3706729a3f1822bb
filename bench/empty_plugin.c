/* A plugin that does nothing, to measure what a hook costs. */
#include <lzbox/plugin.h>

#ifndef FLAGS
#define FLAGS 0
#endif

static enum lz_verdict before(struct lz_call *call)
{
    (void)call;
    return LZ_CONTINUE;
}

const struct lz_plugin lz_plugin = {.version = LZ_PLUGIN_VERSION, .flags = FLAGS, .before = before};
