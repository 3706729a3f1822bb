/* Converts between text and numbers, in place of libc's stdio. These functions keep no state, take no lock
 * and never write past the size that they are given, so the monitor may call them anywhere. */
#ifndef LZBOX_RUNTIME_FORMAT_H
#define LZBOX_RUNTIME_FORMAT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* snprintf with %s, %.*s, %d, %u, %x, %lu and %lx. Cuts what does not fit, and returns the length written. */
__attribute__((format(printf, 3, 4))) size_t format(char *text, size_t size, const char *pattern, ...);
__attribute__((format(printf, 3, 0))) size_t format_list(char *text, size_t size, const char *pattern,
                                                         va_list values);

/* Copies `length` bytes, with control characters and invalid UTF-8 as \xNN. Writes no NUL. */
size_t format_escaped(char *text, size_t size, const char *raw, size_t length);

/* Reads up to 19 digits in base 10 or 16. Returns the text after them, or NULL if there is none. */
const char *parse_number(const char *text, uint32_t base, uint64_t *value);

#endif
