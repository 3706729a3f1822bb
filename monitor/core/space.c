/* Holds the settings, and maps memory for the monitor. See space.h for the layout. */
#include "monitor/core/space.h"

#include "gate/call.h"

#include <errno.h>
#include <sys/mman.h>

/* The command fills this in, and the monitor can only read it. */
__attribute__((section(".filled_in"))) struct settings settings;

struct program_heap program_heap;

int64_t space_map(uint64_t address, uint64_t size, uint32_t key)
{
    if (AS_MONITOR(SYS_mmap, address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
                   -1) < 0)
        return -ENOMEM;
    if (keys_protect(address, size, PROT_READ | PROT_WRITE, key) == 0)
        return 0;
    AS_MONITOR(SYS_munmap, address, size);
    return -ENOMEM;
}
