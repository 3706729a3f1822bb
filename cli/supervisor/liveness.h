/* Whether a thread of the sandbox can still write to a ring. */
#ifndef LZBOX_CLI_SUPERVISOR_LIVENESS_H
#define LZBOX_CLI_SUPERVISOR_LIVENESS_H

#include <stdbool.h>
#include <stdint.h>

/* True for a thread that is gone, and for a zombie. Any doubt gives false. */
bool thread_has_ended(int32_t tid);

/* Likewise for a whole process. A number that has passed to a thread counts as ended. */
bool process_has_ended(int32_t pid);

#endif
