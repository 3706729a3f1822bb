/* A cryptographic random number generator: the ChaCha20 block function (RFC 8439) over a counter. A generator
 * belongs to one thread, and so has no lock. Its owner seeds it by filling in the key. */
#ifndef LZBOX_RUNTIME_RANDOM_H
#define LZBOX_RUNTIME_RANDOM_H

#include <stdint.h>

struct random {
    uint32_t key[8];
    uint64_t blocks; /* the counter: how many blocks it has made */
    uint32_t left;   /* how many 16-bit draws `block` still holds */
    uint32_t block[16];
};

uint16_t random_draw(struct random *random);

/* Starts `child` with a key that is drawn from `random`. */
void random_split(struct random *random, struct random *child);

#endif
