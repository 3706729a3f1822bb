/* Finds the byte sequences that no executable page may hold, at any alignment: WRPKRU and XRSTOR, which can
 * change PKRU, and WRGSBASE, which can forge the thread's context. This search is the only part of the
 * scanner that the sandbox's promise rests on. Whatever the other parts produce is searched again before it
 * can run. */
#ifndef LZBOX_SCANNER_BANNED_H
#define LZBOX_SCANNER_BANNED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A sequence is at most one instruction long, so it reaches this many bytes across a border. */
#define BANNED_REACH 14
#define BANNED_SIZE 3 /* from the 0F on */

enum banned_kind { BANNED_WRPKRU, BANNED_XRSTOR, BANNED_WRGSBASE };

struct banned_hit {
    enum banned_kind kind;
    size_t start;  /* its first byte: the 0F, or for WRGSBASE the nearest F3 */
    size_t opcode; /* the 0F; the sequence ends three bytes from here */
};

/* Finds the first sequence that lies wholly in `bytes` and whose 0F is at `from` or later. Reads nothing
 * outside `bytes`. Uses XMM registers, and YMM registers if `avx2`. */
bool banned_find(const uint8_t *bytes, size_t size, size_t from, bool avx2, struct banned_hit *hit);

const char *banned_name(enum banned_kind kind);

#endif
