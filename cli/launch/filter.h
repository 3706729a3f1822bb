/* The one seccomp filter, made from the syscall table. It allows or traps, and never answers for itself. */
#ifndef LZBOX_CLI_LAUNCH_FILTER_H
#define LZBOX_CLI_LAUNCH_FILTER_H

#include "cli/launch/launch.h"

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Mediated calls pass from `start` up to `end`, and unless `secret` is 0, only with that in the top half of
 * their first, fifth or sixth argument. Returns the program's length, or 0. */
uint16_t filter_compile(struct sock_filter *program, size_t room, const struct launch_request *request,
                        uint64_t start, uint64_t end, uint32_t secret);

/* Notes which calls never run in place. `gated` has SYSCALL_LIMIT entries. */
void filter_mark_gated(const struct launch_request *request, bool *gated);

#endif
