/* What intruder.c and the programs that call it agree on. */
#ifndef TESTS_GUARD_DOMAIN_INTRUDER_H
#define TESTS_GUARD_DOMAIN_INTRUDER_H

#include <stdint.h>

/* What `snoop` finds on entry. */
struct snooped {
    _Alignas(64) uint8_t xstate[3072];
    uint64_t general[16];
};

/* What `vandal` changes, a bit for each. */
enum { BREAK_FS = 1, BREAK_MXCSR = 2, BREAK_X87 = 4, BREAK_FLAGS = 8, BREAK_X87_STACK = 16, BREAK_ALL = 31 };

enum mishap { NULL_POINTER, OVERFLOW, DIVISION, ILLEGAL, BREAKPOINT, STEPPING, OTHER_MODE, MISHAPS };

#endif
