/* The part of the filter that goes by a call's number and arguments. */
#ifndef LZBOX_CLI_LAUNCH_FILTER_NUMBERS_H
#define LZBOX_CLI_LAUNCH_FILTER_NUMBERS_H

#include "abi/syscall_table.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The result for a mediated call. The caller replaces it by a jump to the test of the instruction pointer. */
#define IF_FROM_MONITOR SECCOMP_RET_ERRNO

/* `gated` marks the calls that are to be mediated although the table lets them run in place. Returns the
 * program's length, or 0. */
size_t filter_numbers(const bool gated[SYSCALL_LIMIT], struct sock_filter *program, size_t room);

/* The index of the argument by which a call that may run in place is decided, or -1 if none matters. */
static inline int32_t deciding_argument(const struct syscall_row *row)
{
    for (int32_t i = 0; i < ARGUMENT_COUNT; i++)
        if (row->arg[i].type == ARG_ACCESS_MODE)
            return i;
    return row->class == CLASS_FREE_IF ? row->index : -1;
}

/* The filter for those calls, and only for those. It is the same in every run, so the build has libseccomp
 * write it. */
extern const struct sock_filter argument_filter[];
extern const size_t argument_filter_length;

#endif
