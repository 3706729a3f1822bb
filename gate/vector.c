/* Saves, resets and restores the vector registers. See vector.h. */
#include "gate/vector.h"

#include "gate/call.h"
#include "runtime/string.h"

#include <asm/prctl.h>

void vector_reset(void)
{
    /* An empty header resets every component, but MXCSR is loaded all the same. */
    static const _Alignas(64) uint32_t initial[XSTATE_MAX / 4] = {[6] = 0x1f80};
    vector_load(initial, vector_features(UINT64_MAX));
}

void vector_save(void *to)
{
    const uint64_t features = vector_features(UINT64_MAX);
    memset((uint8_t *)to + XSTATE_HEADER, 0, XSTATE_MIN - XSTATE_HEADER);
    __asm__ volatile("xsave64 (%0)" : : "r"(to), "a"((uint32_t)features), "d"(features >> 32) : "memory");
}

void vector_borrow(struct borrowed *saved)
{
    vector_save(saved->xstate);
    saved->has_fs = false;
}

void vector_borrow_fs(struct borrowed *saved)
{
    static const uint64_t thread_block[8];
    if (saved->has_fs)
        return;
    AS_MONITOR(SYS_arch_prctl, ARCH_GET_FS, &saved->fs);
    AS_MONITOR(SYS_arch_prctl, ARCH_SET_FS, thread_block);
    saved->has_fs = true;
}

void vector_return(const struct borrowed *saved)
{
    if (saved->has_fs)
        AS_MONITOR(SYS_arch_prctl, ARCH_SET_FS, saved->fs);
    vector_load(saved->xstate, vector_features(UINT64_MAX));
}
