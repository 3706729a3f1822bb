/* The one check of a policy image's bounds. The command makes it before it seals the image. */
#ifndef LZBOX_CLI_PROFILE_VALID_H
#define LZBOX_CLI_PROFILE_VALID_H

#include <stdbool.h>
#include <stddef.h>

/* True if every offset in the image stays inside it. The functions of policy/ assume that. */
bool policy_valid(const void *image, size_t size);

#endif
