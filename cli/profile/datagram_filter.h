/* The socket filter that the monitor gives every UDP socket of the program.
 *
 * It lets a datagram in if a connect rule covers its source, or a bind rule its destination. It is the same
 * for every socket and holds whatever the socket is bound to, so it also covers one that the kernel binds. */
#ifndef LZBOX_CLI_PROFILE_DATAGRAM_FILTER_H
#define LZBOX_CLI_PROFILE_DATAGRAM_FILTER_H

#include "cli/profile/rules.h"

#include <linux/filter.h>

typedef LIST_OF(struct sock_filter) filter_code;

/* Warns if the whole filter would be too large for some kernel. Such a profile is valid in format 1, so it
 * must still load. Its filter goes by ports alone, or is left out if even those are too many. */
void datagram_filter_warn(struct context *context, const struct rules *rules);

/* Returns instructions that drop a datagram, or else run on past their end with both registers 0. Returns
 * none if there is to be no filter. */
filter_code datagram_filter_compile(struct context *context, const struct rules *rules);

#endif
