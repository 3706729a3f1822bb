/* The part of the server that knows the key. Each function returns 0, or -1. */
#ifndef SIGNER_H
#define SIGNER_H

#include <stddef.h>
#include <stdint.h>

enum { SEED_SIZE = 32, PUBLIC_KEY_SIZE = 32, SIGNATURE_SIZE = 64, MESSAGE_MAX = 1024 };

long signer_public_key(uint8_t *key);
long signer_sign(uint8_t *signature, const uint8_t *message, size_t size);

#endif
