/* The generator of random.h. */
#include "runtime/random.h"

#include "runtime/string.h"

#define HALVES 32 /* 16-bit draws in a block */

static inline uint32_t rotate(uint32_t word, uint32_t bits)
{
    return word << bits | word >> (32 - bits);
}

static inline void quarter_round(uint32_t *x, size_t a, size_t b, size_t c, size_t d)
{
    x[d] = rotate(x[d] ^ (x[a] += x[b]), 16);
    x[b] = rotate(x[b] ^ (x[c] += x[d]), 12);
    x[d] = rotate(x[d] ^ (x[a] += x[b]), 8);
    x[b] = rotate(x[b] ^ (x[c] += x[d]), 7);
}

static void refill(struct random *random)
{
    uint32_t start[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}; /* "expand 32-byte k" */
    uint32_t x[16];
    memcpy(start + 4, random->key, sizeof random->key);
    memcpy(start + 12, &random->blocks, sizeof random->blocks);
    memcpy(x, start, sizeof x);
    random->blocks++;
    for (size_t round = 0; round < 20; round += 2) {
        quarter_round(x, 0, 4, 8, 12);
        quarter_round(x, 1, 5, 9, 13);
        quarter_round(x, 2, 6, 10, 14);
        quarter_round(x, 3, 7, 11, 15);
        quarter_round(x, 0, 5, 10, 15);
        quarter_round(x, 1, 6, 11, 12);
        quarter_round(x, 2, 7, 8, 13);
        quarter_round(x, 3, 4, 9, 14);
    }
    for (size_t i = 0; i < 16; i++)
        random->block[i] = x[i] + start[i];
}

/* A signal's handler may draw in the middle of this. The worst that follows is one number drawn twice. */
uint16_t random_draw(struct random *random)
{
    uint32_t left = random->left;
    if (left == 0) {
        refill(random);
        left = HALVES;
    }
    random->left = left - 1;
    const uint32_t half = (HALVES - left) % HALVES;
    return (uint16_t)(random->block[half / 2] >> half % 2 * 16);
}

void random_split(struct random *random, struct random *child)
{
    for (size_t i = 0; i < 8; i++) {
        child->key[i] = random_draw(random);
        child->key[i] |= (uint32_t)random_draw(random) << 16;
    }
    child->blocks = child->left = 0;
}
