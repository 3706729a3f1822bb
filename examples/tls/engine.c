/* An OpenSSL engine, through which an unchanged nginx gets a key that has only its public half and signs in
 * the domain. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "key.h"

#include <lzbox/domain.h>
#include <openssl/engine.h>
#include <string.h>

static long signer;

/* NOLINTBEGIN(readability-non-const-parameter): OpenSSL gives the types */
static int sign(int type, const uint8_t *digest, int size, uint8_t *signature, unsigned *length,
                const BIGNUM *inverse, const BIGNUM *r, EC_KEY *key)
{
    (void)type, (void)inverse, (void)r;
    uint8_t made[KEY_RESULT_MAX];
    const long result = lz_domain_call(signer, (long)digest, size, (long)made, 0);
    if (result <= 0 || result > ECDSA_size(key))
        return 0;
    memcpy(signature, made, (size_t)result);
    *length = (unsigned)result;
    return 1;
}
/* NOLINTEND(readability-non-const-parameter) */

/* `domain` is what follows "engine:lzbox:" in nginx.conf. */
static EVP_PKEY *load_key(ENGINE *engine, const char *domain, UI_METHOD *dialogue, void *data)
{
    (void)engine, (void)dialogue, (void)data;
    uint8_t encoded[KEY_RESULT_MAX];
    const uint8_t *from = encoded;
    const long size = lz_domain_call(lz_domain_find(domain, "key_public"), (long)encoded, 0, 0, 0);
    EC_KEY *key = size > 0 ? d2i_EC_PUBKEY(NULL, &from, size) : NULL;
    EC_KEY_METHOD *method = key != NULL ? EC_KEY_METHOD_new(EC_KEY_OpenSSL()) : NULL;
    EVP_PKEY *wrapped = method != NULL ? EVP_PKEY_new() : NULL;
    if (wrapped == NULL)
        return NULL;
    signer = lz_domain_find(domain, "key_sign");
    EC_KEY_METHOD_set_sign(method, sign, NULL, NULL);
    EC_KEY_set_method(key, method);
    EVP_PKEY_assign_EC_KEY(wrapped, key);
    return wrapped;
}

static int bind_lzbox(ENGINE *engine, const char *id)
{
    (void)id;
    return ENGINE_set_id(engine, "lzbox") && ENGINE_set_name(engine, "a key in an lzbox domain") &&
           ENGINE_set_load_privkey_function(engine, load_key);
}

IMPLEMENT_DYNAMIC_CHECK_FN()
IMPLEMENT_DYNAMIC_BIND_FN(bind_lzbox)
