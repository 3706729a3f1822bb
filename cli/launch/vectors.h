/* Whether a library's code uses vector, mask or x87 registers. */
#ifndef LZBOX_CLI_LAUNCH_VECTORS_H
#define LZBOX_CLI_LAUNCH_VECTORS_H

#include "cli/launch/link.h"

/* The offset of the first such instruction, or 0. It decodes each executable segment from end to end, which
 * is right for what a compiler emits: this catches a mistake, not an attack. */
uint64_t vectors_first_use(const struct module *module);

#endif
