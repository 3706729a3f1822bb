/* The signer as a domain. Its callers are hostile. */
#include "signer.h"

#include <lzbox/domain_library.h>
#include <sodium/crypto_sign_ed25519.h>

struct keys {
    uint8_t public[PUBLIC_KEY_SIZE], secret[crypto_sign_ed25519_SECRETKEYBYTES];
};

/* On each call, so that threads share nothing that changes. The stack is the domain's own. */
static bool derive(struct keys *keys)
{
    size_t size = 0;
    const uint8_t *seed = lz_domain_secret("seed", &size);
    return size == SEED_SIZE && crypto_sign_ed25519_seed_keypair(keys->public, keys->secret, seed) == 0;
}

long signer_public_key(uint8_t *key)
{
    struct keys keys;
    if (!lz_domain_outside(key, PUBLIC_KEY_SIZE) || !derive(&keys))
        return -1;
    __builtin_memcpy(key, keys.public, PUBLIC_KEY_SIZE);
    return 0;
}

/* Works on copies. Ed25519 reads the message twice, and a caller that changed it in between would get two
 * signatures with one nonce, and so the key. libsodium also keeps secret values in its output for a time. */
long signer_sign(uint8_t *signature, const uint8_t *message, size_t size)
{
    struct keys keys;
    uint8_t own_message[MESSAGE_MAX];
    uint8_t own_signature[SIGNATURE_SIZE];
    if (size > MESSAGE_MAX || !lz_domain_outside(message, size) ||
        !lz_domain_outside(signature, SIGNATURE_SIZE) || !derive(&keys))
        return -1;
    __builtin_memcpy(own_message, message, size);
    if (crypto_sign_ed25519_detached(own_signature, NULL, own_message, size, keys.secret) != 0)
        return -1;
    __builtin_memcpy(signature, own_signature, SIGNATURE_SIZE);
    return 0;
}
