/* Which descriptors each confined domain may use: those that it has opened, and those that the program has
 * lent it.
 *
 * A number has one atomic word, which names the domain and counts its calls that are using the number. A
 * domain cannot close a number that is in use, or the program's next file could get that number between a
 * check and its call. When the program closes or replaces a number, the domain loses it first.
 *
 * The words describe one descriptor table, the process's first. In a thread with another, a domain has no
 * descriptor. */
#ifndef LZBOX_MONITOR_DOMAINS_DESCRIPTORS_H
#define LZBOX_MONITOR_DOMAINS_DESCRIPTORS_H

#include "monitor/core/call.h"

#include <stdbool.h>

#define DESCRIPTORS_MAX (1U << 20) /* the kernel's usual limit */
#define DESCRIPTORS_SIZE (DESCRIPTORS_MAX * sizeof(uint32_t))

/* Takes DESCRIPTORS_SIZE bytes of fresh private memory. False if that address is 0. */
bool descriptors_init(uint64_t memory);
void descriptors_after_fork(void);

/* Returns 0 or a negative errno. A descriptor that is not `lent` is closed on execve, and at once on a
 * failure. */
int64_t descriptor_grant(uint32_t domain, int32_t fd, bool lent);

/* Takes these numbers from whichever domain has them. */
void descriptors_revoke(uint32_t first, uint32_t last);

/* These bracket a call of the calling domain. The first is false if the descriptor is not that domain's. */
bool descriptor_hold(int32_t fd);
void descriptor_release(int32_t fd);
bool descriptor_is_socket(int32_t fd);

/* The calling domain's close. For a lent descriptor it only ends the loan. */
int64_t descriptor_close(const struct call *call);

/* Closes what the domain has opened, and ends its loans. Returns 0 or INTERRUPTED. */
int64_t descriptors_reset(uint32_t domain);

#endif
