/* What the arguments of each system call are, as far as the trace shows them. */
#ifndef LZBOX_CLI_SUPERVISOR_SIGNATURE_H
#define LZBOX_CLI_SUPERVISOR_SIGNATURE_H

#include "abi/hooks.h"

#define BUFFER_SHOWN 32

/* A letter for each argument:
 *     d int            l long           u unsigned long   x hexadecimal     p pointer        o mode
 *     s string         v argv           b bytes, counted by the next        B bytes filled   L link filled
 *     D folder's fd    O open flags     c mode, with O_CREAT                T AT_ flags      R access mode
 *     P protection     M mmap flags     V advice          C clone flags     W whence         F fcntl command
 *     f family         k socket type    a address, counted by the next      e O_CLOEXEC and O_NONBLOCK
 *     g signal         h mask's how     m mask            N mask filled     X futex operation
 *     K clock          t timespec       Z timespec filled I two ints filled S stat filled    w status filled
 * A leading '*' marks a result that is an address. */
const char *signature_of(uint32_t number);

void signature_captures(uint32_t number, struct capture captures[6]);

#endif
