/* A user's freestanding shared object, checked so that it can be linked into the monitor's image. */
#ifndef LZBOX_CLI_LAUNCH_LIBRARY_H
#define LZBOX_CLI_LAUNCH_LIBRARY_H

#include "cli/launch/link.h"
#include "cli/profile/rules.h"

#define LIBRARY_MAX (UINT64_C(64) << 20) /* of the file, and of its memory */

/* image_make sets `base` and `bytes` of each. */
typedef LIST_OF(struct module) module_list;

/* `imports` ends with NULL, and names what the library may take from the monitor (see exports.list). `file`
 * is aligned as by malloc. Returns NULL, or what is wrong as a clause: "it needs ...". */
const char *library_check(struct context *context, const uint8_t *file, size_t size,
                          const char *const *imports);

/* Reads and checks the file at an absolute path, and takes write access to it from the program. `what` is a
 * noun for messages, such as "plugin". `origin` may be NULL. */
bool library_load(struct context *context, const struct origin *origin, const char *what, const char *path,
                  const char *const *imports, struct rules *rules, struct module *module);

/* True if it was built by lzbox-cc, and so has the runtime of abi/plugin_libc.h. */
bool library_has_libc(const struct module *module);

bool library_imports(const struct module *module, const char *wanted);

#endif
