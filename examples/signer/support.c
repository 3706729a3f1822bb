/* What libsodium's Ed25519 takes from libc, or from parts of libsodium that need libc. */
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

void sodium_memzero(void *start, size_t size);
int sodium_is_zero(const uint8_t *bytes, size_t size);
void randombytes_buf(void *start, size_t size);
_Noreturn void abort(void);
_Noreturn void __stack_chk_fail(void);

void sodium_memzero(void *start, size_t size)
{
    for (volatile uint8_t *byte = start; size > 0; size--)
        *byte++ = 0;
}

int sodium_is_zero(const uint8_t *bytes, size_t size)
{
    volatile uint8_t seen = 0;
    for (size_t i = 0; i < size; i++)
        seen |= bytes[i];
    return seen == 0;
}

/* Only the making of a new key would call it. */
void randombytes_buf(void *start, size_t size)
{
    (void)start, (void)size;
    abort();
}

void abort(void)
{
    __builtin_trap();
}

void __stack_chk_fail(void)
{
    abort();
}
