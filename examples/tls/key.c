/* The domain: it holds an ECDSA key, and signs with Debian's static libcrypto. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "key.h"

#include <lzbox/domain_library.h>
#include <openssl/ec.h>
#include <openssl/pem.h>
#include <string.h>

static EC_KEY *key;

/* A configuration file could load other code, and the domain's rules allow no file anyway. */
__attribute__((constructor)) static void load_key(void)
{
    size_t size = 0;
    const void *text = lz_domain_secret("key", &size);
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
    BIO *file = text != NULL ? BIO_new_mem_buf(text, (int)size) : NULL;
    key = file != NULL ? PEM_read_bio_ECPrivateKey(file, NULL, NULL, NULL) : NULL;
    BIO_free(file);
}

static long give(uint8_t *to, const uint8_t *from, size_t size)
{
    if (!lz_domain_outside(to, size))
        return -1;
    memcpy(to, from, size);
    return (long)size;
}

long key_public(uint8_t to[KEY_RESULT_MAX])
{
    uint8_t encoded[KEY_RESULT_MAX];
    uint8_t *end = encoded;
    const int size = key != NULL ? i2d_EC_PUBKEY(key, NULL) : 0;
    return size > 0 && size <= KEY_RESULT_MAX && i2d_EC_PUBKEY(key, &end) == size
               ? give(to, encoded, (size_t)size)
               : -1;
}

/* It works on copies, since another thread can watch and change the caller's memory. */
long key_sign(const uint8_t *digest, size_t size, uint8_t to[KEY_RESULT_MAX])
{
    uint8_t copy[EVP_MAX_MD_SIZE];
    uint8_t signature[KEY_RESULT_MAX];
    unsigned length = 0;
    if (key == NULL || size > sizeof copy || !lz_domain_outside(digest, size) ||
        ECDSA_size(key) > KEY_RESULT_MAX)
        return -1;
    memcpy(copy, digest, size);
    return ECDSA_sign(0, copy, (int)size, signature, &length, key) == 1 ? give(to, signature, length) : -1;
}
