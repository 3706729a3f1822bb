/* Says why an execve cannot work. See exec_obstacles.h. */
#include "monitor/calls/exec_obstacles.h"

#include "abi/settings.h"
#include "abi/start_limits.h"
#include "gate/call.h"
#include "monitor/core/procfs.h"
#include "monitor/reports/decision.h"
#include "monitor/reports/report.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* valgrind's tools are static programs that are linked at this address. */
#define VALGRIND_BASE 0x58000000

void obstacles_explain(int32_t fd, const struct elf_file *elf)
{
    char name[NAME_SIZE];
    if (elf_is_32_bit(&elf->header))
        refuse(ENOEXEC, ADVICE_32_BIT, "exec %s", descriptor_name(fd, name) >= 0 ? name : "of a file");
    /* It is not refused, since it can run a program whose code needs no fixup. */
    else if (elf->low == VALGRIND_BASE && elf->header.e_type == ET_EXEC && !settings.quiet)
        report_line(
            "valgrind cannot run most programs in a sandbox, because it does not know the traps that lzbox "
            "puts into their code; run valgrind without lzbox");
}

static bool exceeds(uint32_t resource, uint64_t need)
{
    struct rlimit limit;
    return AS_MONITOR(SYS_prlimit64, 0, resource, NULL, &limit) == 0 && need > limit.rlim_cur;
}

int64_t obstacles_check_limits(void)
{
    uint64_t data = START_DATA;
    uint64_t all = START_ADDRESS_SPACE;
    for (const struct segment *part = settings.segments; part < settings.segments + settings.segment_count;
         part++) {
        all += part->end - part->start;
        data += (part->protection & PROT_WRITE) != 0 ? part->end - part->start : 0;
    }
    const bool lacks_data = exceeds(RLIMIT_DATA, data);
    if (!lacks_data && !exceeds(RLIMIT_AS, all))
        return 0;
    return refuse(ENOMEM, "the limit is too low to start the monitor; raise it",
                  "execve under a limit on %s below %lu KiB",
                  lacks_data ? "data (ulimit -d)" : "address space (ulimit -v)",
                  (lacks_data ? data : all) >> 10);
}
