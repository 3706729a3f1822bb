/* The supervisor's way to the stderr that lzbox started with. The program shares that file and can make a
 * write to it block, so a thread of its own does the writing, and nothing else waits long for it. */
#ifndef LZBOX_CLI_SUPERVISOR_OUTLET_H
#define LZBOX_CLI_SUPERVISOR_OUTLET_H

#include <stdbool.h>

/* False if stderr is closed or is /dev/null. */
bool outlet_has_reader(void);

/* True if holding stderr keeps no caller waiting, since it is a regular file or the journal. */
bool outlet_may_be_kept(void);

/* Queues the text, and waits a short while until it is written. Returns false once stderr is released. */
bool outlet_write(const char *text);

/* Waits until all that is queued has been written. */
void outlet_flush(void);

/* Lets go of stderr once the queue is empty, unless it may be kept. It does not wait. */
void outlet_release(void);

#endif
