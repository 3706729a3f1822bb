/* The switch that makes a new kernel stand in for Linux 6.1. */
#ifndef LZBOX_CLI_BASE_OLD_KERNEL_H
#define LZBOX_CLI_BASE_OLD_KERNEL_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Under LZBOX_FORCE_OLD_KERNEL=1, lzbox does without what 6.1 lacks of signal frames and of Landlock. The
 * tests can then race those paths on a real processor. */
static inline bool old_kernel_forced(void)
{
    const char *value = getenv("LZBOX_FORCE_OLD_KERNEL");
    return value != NULL && strcmp(value, "1") == 0;
}

#endif
