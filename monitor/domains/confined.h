/* Confined domains: their system calls, and what the program can do to one.
 *
 * Such a domain's PKRU opens only its own key and that of its exchange areas, and the kernel follows its
 * pointers under that PKRU. The filter cannot see PKRU, so in a sandbox with such a domain it lets no call
 * run in place. The domain may make only the calls that the syscall table marks FOR_CONFINED, and only on its
 * own descriptors. */
#ifndef LZBOX_MONITOR_DOMAINS_CONFINED_H
#define LZBOX_MONITOR_DOMAINS_CONFINED_H

#include "monitor/core/call.h"

#include <signal.h>
#include <stdbool.h>

/* Checks a confined domain's call, and then dispatches it as any other. */
int64_t confined_call(const struct call *call);

/* Comes before every call's handler, whoever makes it, if some domain is confined. */
void confined_before_call(const struct call *call);

/* A write to a socket that is not connected would raise SIGPIPE, and end the program. So for a call that
 * passes the first of these, the second takes the handler's place. Rules, plugins and reports see the write.
 */
bool confined_writes_to_socket(const struct call *call);
int64_t confined_send(const struct call *call);

/* The handler of LZ_DOMAIN_CONTROL_CALL. */
int64_t confined_control(const struct call *call);

/* See monitor_domain_failed. */
void confined_report_failure(int32_t error, const siginfo_t *info, uint64_t address);

#endif
