/* What lzbox needs of the machine, and what to do where it is missing. */
#ifndef LZBOX_CLI_MACHINE_H
#define LZBOX_CLI_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

enum need {
    NEED_ALWAYS = 1 << 0,
    NEED_KEYS = 1 << 1,
    NEED_LANDLOCK = 1 << 2,
    NEED_LANDLOCK_NETWORK = 1 << 3,
    NEED_SIGNAL_SCOPE = 1 << 4,
    NEED_DISPATCH = 1 << 5,
    NEED_PRIVATE_FRAMES = 1 << 6,
};

/* Writes a line to stderr for each feature that is needed and missing. True if there is none. */
bool machine_check(uint32_t needs);

/* Writes a line to stdout for every feature. True if none is missing. */
bool machine_doctor(void);

#endif
