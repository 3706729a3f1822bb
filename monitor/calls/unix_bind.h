/* Binds a Unix socket to a path, so that the socket keeps the name that the program gave it.
 *
 * The kernel keeps the text that bind was given, and shows it to every peer. It also walks that text itself,
 * and bind has no RESOLVE_ flags, so a link that the program swaps in could lead the walk elsewhere. Unless
 * the program can change nothing on the way, a side thread therefore binds, under a Landlock ruleset that
 * lets it make a socket only beneath the folder that was checked. */
#ifndef LZBOX_MONITOR_CALLS_UNIX_BIND_H
#define LZBOX_MONITOR_CALLS_UNIX_BIND_H

#include "monitor/paths/held_file.h"

/* `file` is the result of held_parent for `text`, and the rules allow a socket there. Returns the result of
 * bind. */
int64_t unix_bind_path(int32_t socket, const struct held_file *file, const char *text);

#endif
