/* --scan, which shows the banned bytes in ELF files. */
#ifndef LZBOX_CLI_SCAN_H
#define LZBOX_CLI_SCAN_H

#include "cli/base/context.h"

/* Lists each banned sequence in the files' code, with its fixup. False if a file could not be scanned. */
bool scan_files(struct context *context, char *const *paths);

#endif
