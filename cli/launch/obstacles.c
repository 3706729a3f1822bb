/* Finds what would otherwise end lzbox by a signal, or be blamed on the machine. See obstacles.h. */
#include "cli/launch/obstacles.h"

#include "abi/start_limits.h"
#include "runtime/page.h"

#include <asm/hwcap2.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define KIB 1024

/* The deepest calls of the command and the supervisor, and the 8 KiB by which the kernel may move the stack
 * at random. */
#define COMMAND_STACK (60 << 10)
/* What the command takes beside its buffer for the image: its heap, the supervisor's stack, and its
 * libraries. */
#define COMMAND_DATA (2 << 20)
#define COMMAND_ADDRESS_SPACE (6 << 20)

static uint64_t limit_of(uint32_t resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

bool stack_is_enough(char *const *argv)
{
    static const char line[] =
        "lzbox: the limit on the stack (ulimit -s) is too low to start; raise it to 64 KiB more "
        "than the arguments and the environment take\n";
    /* The strings lie at the top of the stack, from the first argument up to the program's name. */
    const uint64_t strings = argv[0] != NULL ? getauxval(AT_EXECFN) - (uint64_t)argv[0] : 0;
    if (limit_of(RLIMIT_STACK) >= strings + COMMAND_STACK)
        return true;
    (void)!write(STDERR_FILENO, line, sizeof line - 1);
    return false;
}

/* execve clears the %gs base, and nothing in the command sets it. A monitor does, before the program starts.
 */
static bool runs_under_a_monitor(void)
{
    uint64_t base = 0;
    if ((getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0)
        __asm__ volatile("rdgsbase %0" : "=r"(base));
    return base != 0;
}

bool process_is_native(struct context *context)
{
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded != NULL && strstr(preloaded, "/vgpreload_core") != NULL)
        return FAIL(
            context, NULL,
            "cannot start under valgrind, which has no protection keys and no seccomp; run the program under "
            "valgrind without lzbox");
    return !runs_under_a_monitor() || FAIL(context, NULL,
                                           "cannot start inside another lzbox sandbox, since a process has "
                                           "room for one monitor; run the program "
                                           "directly, under the outer profile, or start this lzbox outside");
}

static bool is_enough(struct context *context, uint32_t resource, const char *name, uint64_t need,
                      const struct rlimits *rlimits)
{
    const bool by_rule =
        rlimits != NULL && rlimits->of[resource].rule != NULL && rlimits->of[resource].value < need;
    const uint64_t limit = by_rule ? rlimits->of[resource].value : limit_of(resource);
    return limit >= need ||
           FAIL(context, NULL,
                "%s%sthe limit on %s is %" PRIu64 " KiB, too low to start; raise it to %" PRIu64
                " KiB or more%s",
                by_rule ? rlimits->of[resource].rule : "", by_rule ? ": " : "", name, limit / KIB,
                page_up(need) / KIB,
                resource == RLIMIT_FSIZE ? ", and limit only the program with limits.file_size in the profile"
                                         : "");
}

static bool memory_is_enough(struct context *context, uint64_t data, uint64_t address_space,
                             const struct rlimits *rlimits)
{
    return is_enough(context, RLIMIT_DATA, "data (ulimit -d)", data, rlimits) &&
           is_enough(context, RLIMIT_AS, "address space (ulimit -v)", address_space, rlimits);
}

/* The process's own limits bind the command and the monitor. The profile's come into force only for the
 * monitor. */
bool limits_are_enough(struct context *context, struct image_needs needs, const struct rlimits *rlimits)
{
    const uint64_t data = needs.data + START_DATA;
    const uint64_t address_space = needs.address_space + START_ADDRESS_SPACE;
    return is_enough(context, RLIMIT_FSIZE, "the size of a file (ulimit -f)", needs.file, NULL) &&
           memory_is_enough(context, greater(data, needs.file + COMMAND_DATA),
                            greater(address_space, needs.file + COMMAND_ADDRESS_SPACE), NULL) &&
           memory_is_enough(context, data, address_space, rlimits);
}
