/* Whether this machine has a feature, found by trying it. None leaves a trace that outlives execve. */
#ifndef LZBOX_CLI_PROBES_H
#define LZBOX_CLI_PROBES_H

#include <stdbool.h>

bool probe_keys(void);
bool probe_keyed_signal_stack(void); /* tries once, and then keeps to its answer */
bool probe_user_dispatch(void);
bool probe_seccomp(void);
bool probe_openat2(void);
bool probe_memfd_exec(void);
bool probe_proc(void);
bool probe_landlock(void);
bool probe_landlock_network(void);
bool probe_landlock_scope(void);

#endif
