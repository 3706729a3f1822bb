/* A cryptographic generator: the ChaCha20 block function (RFC 8439) over a counter. */
#ifndef LZBOX_RUNTIME_RANDOM_H
#define LZBOX_RUNTIME_RANDOM_H

#include <stdint.h>

struct random {
    uint32_t key[8];
    uint64_t blocks; /* made so far */
    uint32_t left;   /* halves of words in `block` that have not been drawn */
    uint32_t block[16];
};

uint16_t random_draw(struct random *random);

/* Starts `child` with a key that is drawn from `random`. */
void random_split(struct random *random, struct random *child);

#endif
