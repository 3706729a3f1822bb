/* The features that lzbox looks for, with what it says when one is missing. */
#include "cli/machine.h"

#include "cli/probes.h"
#include "runtime/string.h"

#include <stdio.h>

struct feature {
    const char *name;
    bool (*probe)(void);
    enum need need;
    const char *remedy;
};

#define WITHOUT_KEYS                                                                                         \
    "pass --no-mpk, which enforces the profile but does not protect the monitor from the program"
#define WITHOUT_LANDLOCK "put 'landlock: false' in the profile, and the monitor alone enforces the rules"
#define SECOND_WALL "this is a second wall, and with keys lzbox runs without it; for --no-mpk, "
#define UNFILTERED "and no outer seccomp filter that blocks it"

static const struct feature features[] = {
    {"protection keys", probe_keys, NEED_KEYS,
     "the processor or the virtual machine offers no PKU; " WITHOUT_KEYS},
    {"signals on a key-protected stack", probe_keyed_signal_stack, NEED_PRIVATE_FRAMES,
     "only domains and --backend seccomp need this, because they keep secrets in registers, which a signal "
     "would otherwise show to the program; for those, use Linux 6.12 or later with protection keys"},
    {"Syscall User Dispatch", probe_user_dispatch, NEED_DISPATCH,
     "use Linux 5.11 or later, " UNFILTERED ", or pass --backend seccomp"},
    {"seccomp", probe_seccomp, NEED_ALWAYS, "use a kernel with CONFIG_SECCOMP_FILTER, " UNFILTERED},
    {"openat2", probe_openat2, NEED_ALWAYS, "use Linux 5.6 or later, " UNFILTERED},
    {"executable memfd", probe_memfd_exec, NEED_ALWAYS,
     "use a system where vm.memfd_noexec is below 2, " UNFILTERED},
    {"/proc", probe_proc, NEED_ALWAYS,
     "mount this PID namespace's procfs at /proc, as unshare does with --fork --mount-proc"},
    {"Landlock", probe_landlock, NEED_LANDLOCK,
     SECOND_WALL "use Linux 5.19 or later with landlock in its lsm= list, or " WITHOUT_LANDLOCK},
    {"Landlock network rules", probe_landlock_network, NEED_LANDLOCK_NETWORK,
     SECOND_WALL "use Linux 6.7 or later with Landlock, or " WITHOUT_LANDLOCK},
    {"Landlock signal scope", probe_landlock_scope, NEED_SIGNAL_SCOPE,
     SECOND_WALL "use Linux 6.12 or later with Landlock, or put 'signal_outside: true' in the profile, which "
                 "lets the program signal other processes"},
};

bool machine_check(uint32_t needs)
{
    bool complete = true;
    for (const struct feature *feature = features; feature < features + COUNT_OF(features); feature++) {
        if ((feature->need & needs) != 0 && !feature->probe()) {
            fprintf(stderr, "lzbox: missing %s: %s\n", feature->name, feature->remedy);
            complete = false;
        }
    }
    return complete;
}

bool machine_doctor(void)
{
    bool complete = true;
    for (const struct feature *feature = features; feature < features + COUNT_OF(features); feature++) {
        if (feature->probe()) {
            printf("ok      %s\n", feature->name);
        } else {
            printf("missing %s: %s\n", feature->name, feature->remedy);
            complete = false;
        }
    }
    return complete;
}
