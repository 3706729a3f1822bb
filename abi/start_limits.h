/* The kernel checks the limits on memory only after an execve has destroyed the old program, and then ends
 * the process with SIGSEGV. So the command and the monitor check first that the monitor's image will fit. */
#ifndef LZBOX_ABI_START_LIMITS_H
#define LZBOX_ABI_START_LIMITS_H

/* Bytes that a starting monitor maps beyond its image: the first thread's memory, and the loader's. */
#define START_DATA (256 << 10)           /* against RLIMIT_DATA, with the image's writable segments */
#define START_ADDRESS_SPACE (1024 << 10) /* against RLIMIT_AS, with all of the image */

#endif
