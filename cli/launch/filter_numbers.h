/* The part of the filter that goes by number, which libseccomp writes. */
#ifndef LZBOX_CLI_LAUNCH_FILTER_NUMBERS_H
#define LZBOX_CLI_LAUNCH_FILTER_NUMBERS_H

#include "abi/syscall_table.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* libseccomp cannot test the instruction pointer, so it returns this, which becomes a jump to that test. */
#define IF_FROM_MONITOR SECCOMP_RET_ERRNO

/* `gated` marks the calls that are to be mediated although the table lets them run in place. Returns the
 * program's length, or 0. */
size_t filter_numbers(const bool gated[SYSCALL_LIMIT], struct sock_filter *program, size_t room);

/* Its result when no call is marked. The build makes this, because libseccomp needs milliseconds for it. */
extern const struct sock_filter usual_filter[];
extern const size_t usual_filter_length;

#endif
