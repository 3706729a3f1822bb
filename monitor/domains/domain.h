/* Domains: their memory, their names, and their system calls. gate/domain_switch.S is the way in.
 *
 * All of a domain's memory lies in the monitor's range, so no memory call of the program can reach it. The
 * monitor trusts a domain no more than the program, and follows its pointers under the domain's own PKRU. */
#ifndef LZBOX_MONITOR_DOMAINS_DOMAIN_H
#define LZBOX_MONITOR_DOMAINS_DOMAIN_H

#include "monitor/core/call.h"

#include <stdbool.h>

/* Puts each under its own key. After the monitor's keys are allocated, and before the image is sealed. */
bool domains_protect(void);

/* Maps a stack for the calling thread in a domain. Returns its top, or 0. */
uint64_t domain_map_stack(uint32_t domain);

/* Gives a domain's data, heap and stacks their first contents. Returns 0, INTERRUPTED, -ENOMEM, or -EBUSY if
 * a thread is in the domain. */
int64_t domain_reset_memory(uint32_t number);

/* The handler of LZ_DOMAIN_FIND_CALL. */
int64_t domain_find(const struct call *call);

/* False, after a report, if this thread is in a domain and only the program can make that call. */
bool domain_may_call(uint32_t number);

#endif
