/* Signals every process below the calling one, from any of its threads. The caller is a subreaper, so a
 * process cannot get away from it by outliving its parent. */
#ifndef LZBOX_CLI_SUPERVISOR_DESCENDANTS_H
#define LZBOX_CLI_SUPERVISOR_DESCENDANTS_H

#include <stdbool.h>

/* False if this kernel does not list the children of a process. */
bool descendants_are_listed(void);

/* A process that starts or loses its parent meanwhile may be missed. To end them all, send SIGKILL again
 * until there is no child left to wait for. */
void descendants_signal(int number);

#endif
