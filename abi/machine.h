/* What the command has measured or chosen about this processor and kernel. It writes these facts into the
 * monitor's image before it seals it, so they never change and need no lock. */
#ifndef LZBOX_ABI_MACHINE_H
#define LZBOX_ABI_MACHINE_H

#include "runtime/page.h"

#include <stdbool.h>

#define XSTATE_MAX 3072         /* the largest XSAVE area that the monitor has room for */
#define FRAME_XSTATE_OFFSET 456 /* from the start of the kernel's signal frame to that area */

/* The seccomp backend's segment of `syscall` gadgets, and the int3 that fills its free slots. */
#define GADGETS_SIZE (16 * PAGE)
#define GADGET_FILLER 0xccU

struct machine {
    bool keys; /* false under --no-mpk, where the command has also replaced every WRPKRU with a no-op */
    /* The kernel writes a signal frame under the interrupted PKRU, so the landing areas must be under
     * KEY_SHARED. See sigstack/entry.S. */
    bool shared_landing;
    bool avx2;
    uint32_t frame_depth;  /* how far below the top of a 64-byte aligned stack a signal frame starts */
    uint32_t xstate_size;  /* of the XSAVE area in the kernel's signal frames */
    uint32_t pkru_offset;  /* of PKRU in that area, if it is among the components */
    uint64_t xfeatures;    /* the components in that area */
    uint64_t gadgets;      /* the address of the seccomp backend's segment; 0 with the other backend */
    uint32_t extra_stack;  /* is added below each monitor stack, for plugins that have a libc */
    bool catches_faults;   /* SIGILL and SIGFPE are caught, for a plugin or a confined domain */
    bool limits_file_size; /* the profile has that limit, so SIGXFSZ is caught in order to name it */
    bool confines;         /* some domain is confined; see thread_shift */
    uint32_t pkru_change;  /* the bits of PKRU_PROGRAM that are inverted for that reason */
    uint32_t secret;       /* what the filter demands of a call from that segment */
};

extern struct machine machine;

#endif
