/* Clobbers vector registers, and divides by zero in them. */
#include <lzbox/plugin.h>

static enum lz_verdict before(struct lz_call *call)
{
    (void)call;
    __asm__ volatile("pxor %%xmm1, %%xmm1; cvtsi2sd %0, %%xmm0; divsd %%xmm1, %%xmm0" : : "r"(1));
    return LZ_CONTINUE;
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION, .flags = LZ_VECTORS, .calls = "getppid", .before = before};
