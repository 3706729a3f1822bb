/* The part of the filter that goes by number, which libseccomp writes. */
#ifndef LZBOX_CLI_LAUNCH_FILTER_NUMBERS_H
#define LZBOX_CLI_LAUNCH_FILTER_NUMBERS_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

/* libseccomp cannot test the instruction pointer, so it returns this, which becomes a jump to that test. */
#define IF_FROM_MONITOR SECCOMP_RET_ERRNO

#define ALWAYS (-1)
#define NEVER (-2)
#define UNLESS_VIRTUAL_PATHS (-3) /* free, unless the profile hides or redirects names */
#define ROWS_MAX 512

struct row {
    int32_t number;
    int32_t free; /* one of the above, or the argument that must equal `value` */
    uint32_t value;
};

/* The syscall table's rows, less the refused ones. */
extern const struct row table_rows[];
extern const size_t table_row_count;

/* Takes table_row_count rows. Returns the program's length, or 0. */
size_t filter_numbers(const struct row *rows, struct sock_filter *program, size_t room);

/* Its result for table_rows as they stand, made by the build: libseccomp needs milliseconds for it. */
extern const struct sock_filter usual_filter[];
extern const size_t usual_filter_length;

#endif
