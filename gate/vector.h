/* The vector registers. They hold the program's values all the time that the monitor runs, except between
 * vector_borrow and vector_return. */
#ifndef LZBOX_GATE_VECTOR_H
#define LZBOX_GATE_VECTOR_H

#include "gate/thread.h"

#define XSTATE_HEADER 512 /* its offset */
#define XSTATE_MIN 576

/* What XRSTOR may load of `features`: never PKRU. */
static inline uint64_t vector_features(uint64_t features)
{
    return features & machine.xfeatures & ~(uint64_t)XFEATURE_PKRU;
}

/* XRSTOR from the monitor's own memory. In access.S. */
void vector_load(const void *from, uint64_t features);

/* XSAVE of the same components, to XSTATE_MAX bytes of the monitor's that are aligned to 64. */
void vector_save(void *to);

/* Loads the state that a signal handler and a new program start with. */
void vector_reset(void);

/* The program's state, while the monitor uses those registers itself. */
struct borrowed {
    _Alignas(64) uint8_t xstate[XSTATE_MAX];
    uint64_t fs; /* the %fs base, if has_fs */
    bool has_fs;
};

/* Brackets the scanner, which uses vector registers. Zydis also reads a stack guard through %fs. */
void vector_borrow(struct borrowed *saved);
void vector_borrow_fs(struct borrowed *saved);
void vector_return(const struct borrowed *saved);

#endif
