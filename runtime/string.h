/* The part of <string.h> that code inside the monitor may call: memcpy, memmove, memset, memcmp, memchr,
 * strlen, strcmp and strncmp. The monitor links string.c; a glibc program gets glibc's. */
#ifndef LZBOX_RUNTIME_STRING_H
#define LZBOX_RUNTIME_STRING_H

#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
