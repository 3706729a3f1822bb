/* The initial stack. The kernel made it for the monitor, and the program inherits it, so it grows natively.
 *
 * The monitor reads it once, before any code of the program's has run, and keeps its own copy of what it
 * needs. */
#ifndef LZBOX_MONITOR_STARTUP_H
#define LZBOX_MONITOR_STARTUP_H

#include "monitor/calls/handover.h"
#include "monitor/loader.h"

#include <elf.h>
#include <linux/limits.h>

#define AUXV_MAX 48

struct startup {
    uint64_t stack, argv, envp;            /* the initial %rsp, and the two vectors above it */
    uint64_t envp_end;                     /* where the handover's pointer stood */
    uint64_t strings, variables, handover; /* where the strings of argv, of envp and of the handover begin */
    uint64_t filename_address;             /* of `filename` on the stack, for AT_EXECFN */
    int32_t fd;                            /* the open program, HANDOVER_FIRST or HANDOVER_RETRY */
    int32_t loader_fd;                     /* its open loader, or -1 */
    bool named_by_file;
    const char *root; /* what chroot has set, or NULL */
    struct exec_signals saved_signals;
    struct task_lineage lineage;
    uint64_t filters, filters_size; /* the program's own seccomp filters, on the stack */
    uint64_t vdso;                  /* its address, or 0 */
    bool random;                    /* the process has ASLR */
    size_t auxv_count;
    Elf64_auxv_t auxv[AUXV_MAX];
    char filename[PATH_MAX + 32]; /* the program, as execve was given it */
};

/* Call this before the monitor takes its own PKRU, under which it cannot read the stack. False if the
 * handover is not there. */
bool startup_read(struct startup *startup, uint64_t *stack);

/* Gives the process the program's name. */
void startup_name(const struct startup *startup);

/* Makes the stack, and what /proc says of the process, describe the program. */
bool startup_describe(struct startup *startup, const struct loaded *loaded);

#endif
