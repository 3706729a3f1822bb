/* The two entry points of the domain `tls`. Each writes DER, and returns its length or a negative number. */
#ifndef KEY_H
#define KEY_H

#include <stddef.h>
#include <stdint.h>

#define KEY_RESULT_MAX 256

long key_public(uint8_t to[KEY_RESULT_MAX]);
long key_sign(const uint8_t *digest, size_t size, uint8_t to[KEY_RESULT_MAX]);

#endif
