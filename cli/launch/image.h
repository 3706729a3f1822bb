/* The executable that becomes the monitor, with all that it will need:
 *
 *     ELF header | gadgets, with that backend | filter, policy, hooks | libraries | Zydis | monitor */
#ifndef LZBOX_CLI_LAUNCH_IMAGE_H
#define LZBOX_CLI_LAUNCH_IMAGE_H

#include "abi/machine.h"
#include "abi/settings.h"
#include "cli/launch/launch.h"
#include "cli/launch/obstacles.h"

struct image_needs image_needs(const struct launch_request *request);

/* Links it at a random address, unless this process runs without ASLR, and returns a sealed memfd. On failure
 * returns -1, with the step in `failed` and errno set or 0. The image's own addresses are added to `wanted`.
 */
int image_make(const struct launch_request *request, const struct machine *found,
               const struct settings *wanted, const char **failed);

#endif
