/* Where the monitor and a position-independent program go.
 *
 * ThreadSanitizer and MemorySanitizer take nearly all of the address space for themselves, and refuse to
 * start if anything is mapped there. Every version leaves 0x5500'0000'0000 to 0x5680'0000'0000 to the
 * program, since the kernel loads it there. So the program gets the lower part of that range, and the
 * monitor's 1 TiB (monitor/core/space.h) ends with its image in the upper part. The program is then also the
 * first code in /proc/PID/maps, which is how profilers find it. */
#ifndef LZBOX_ABI_ADDRESS_SPACE_H
#define LZBOX_ABI_ADDRESS_SPACE_H

#include "runtime/page.h"

#include <stdbool.h>

#define PROGRAM_LOW UINT64_C(0x550000000000)
#define PROGRAM_RANGE UINT64_C(0x6000000000)   /* which leaves the heap at least 64 GiB */
#define PROGRAM_FIXED UINT64_C(0x555555554000) /* the kernel's choice without ASLR */
#define IMAGE_LOW UINT64_C(0x567000000000)
#define IMAGE_RANGE UINT64_C(0xf00000000)

/* Without ASLR the stack ends at the top of the address space. Its last string is AT_EXECFN, a path. */
static inline bool layout_is_random(uint64_t execfn)
{
    return execfn < UINT64_C(0x7ffffffff000) - PAGE - sizeof(uint64_t);
}

#endif
