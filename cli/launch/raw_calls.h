/* Turns each `syscall` instruction of a library into a call of a function. Inside the monitor the instruction
 * itself would act on the program's descriptors, or trap with nobody to answer it.
 *
 * The instruction is shorter than a jump, so its neighbours move with it to a trampoline, as in SaBRe. No
 * neighbour that anything can jump to is overwritten. The trampolines become one more segment of the file. */
#ifndef LZBOX_CLI_LAUNCH_RAW_CALLS_H
#define LZBOX_CLI_LAUNCH_RAW_CALLS_H

#include "cli/base/context.h"
#include "cli/launch/link.h"

/* `module` has passed library_check, and its file has `size` bytes. If it has such instructions, both get a
 * new file, which must be checked again. The calls go to lz_libc.syscall if there is one, and else to
 * lz_own_call. `shift` moves the trampolines by that many bytes. Returns NULL, or what is wrong as a clause.
 */
const char *raw_calls_route(struct context *context, struct module *module, size_t *size, uint32_t shift);

#endif
