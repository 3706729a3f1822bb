/* The kernel's hard limit on descriptors lies a little above the one that the program sees, so that the
 * monitor has room for its own when the program's table is full. Each value follows from the other, so no
 * record has to last across execve. A limit that is too high for a program to reach in practice gets no room.
 */
#ifndef LZBOX_ABI_DESCRIPTOR_ROOM_H
#define LZBOX_ABI_DESCRIPTOR_ROOM_H

#include "runtime/page.h"

#define DESCRIPTOR_ROOM 16
#define DESCRIPTOR_ROOM_UP_TO 16384

static inline uint64_t descriptor_limit_real(uint64_t shown)
{
    return shown > DESCRIPTOR_ROOM_UP_TO + DESCRIPTOR_ROOM
               ? shown
               : lesser(shown, DESCRIPTOR_ROOM_UP_TO) + lesser(shown, DESCRIPTOR_ROOM);
}

static inline uint64_t descriptor_limit_shown(uint64_t real)
{
    return real > DESCRIPTOR_ROOM_UP_TO + DESCRIPTOR_ROOM ? real : real - lesser(real / 2, DESCRIPTOR_ROOM);
}

#endif
