/* Declares the handler of each mediated row of the syscall table. A handler runs on the calling thread, with
 * the monitor's PKRU and no lock held. It returns the call's result, INTERRUPTED or REGISTERS_SET. */
#ifndef LZBOX_MONITOR_CALLS_HANDLERS_H
#define LZBOX_MONITOR_CALLS_HANDLERS_H

#include "monitor/core/call.h"

/* NOLINTBEGIN(readability-redundant-declaration): several rows share a handler */
#define ROW(number, name, handler, ...) int64_t handler(const struct call *call);
#include "abi/syscalls.def"
/* NOLINTEND(readability-redundant-declaration) */

#endif
