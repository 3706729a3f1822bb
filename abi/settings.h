/* What the command tells the monitor. It writes this into the image, which is then sealed. */
#ifndef LZBOX_ABI_SETTINGS_H
#define LZBOX_ABI_SETTINGS_H

#include "abi/audit_ring.h"
#include "abi/network_request.h"
#include "abi/syscall_table.h"

#define IMAGE_SEGMENTS 70 /* their headers fit in a page */
#define INHERITED_MAX 32
#define RESOURCE_COUNT 16

#define HANDOVER "LZBOX=" /* see handover.h */

struct settings {
    /* The two differ only under --permissive; see monitor/reports/decision.c. */
    const struct policy *enforced, *requested;
    const struct domain_table *domains; /* NULL if there are none */
    const struct hooks *hooks;          /* or NULL */
    uint64_t filter;
    uint16_t filter_length;
    bool gated[SYSCALL_LIMIT]; /* for each number: the call is mediated in this run, whatever its arguments */
    bool outer_filter;         /* lzbox itself was started under a seccomp filter */
    uint64_t exempt_start,
        exempt_end; /* where a filter sees the monitor's calls come from; within one 4 GiB block */

    /* The image, in ascending order and without gaps. */
    uint32_t segment_count;
    struct segment {
        uint64_t start, end;
        uint32_t protection;
    } segments[IMAGE_SEGMENTS];

    bool rewrite, quiet, signal_outside, jit, site_counts;
    bool restricts_calls; /* there are rules under `syscalls`, or a confined domain */
    bool virtual_paths;   /* hide_metadata or a redirect; see paths_are_virtual */
    bool kill;            /* on_violation */
    struct rlimit_rule {
        uint64_t value;
        char rule[128]; /* empty if the resource has no limit */
    } rlimits[RESOURCE_COUNT];
    bool privileged;  /* has a capability, and so may get around a file's owner and mode */
    uint32_t uids[3]; /* the only ones that it can hold otherwise */
    int64_t started;  /* in nanoseconds, by the clock that stamps files */
    /* The change time of each inherited file that is open for writing. Any more move `started` back. */
    int64_t inherited[INHERITED_MAX];
    uint32_t inherited_count;
    int32_t shared_group; /* the process group that lzbox started in, or 0 if lzbox leads its session */
    uint64_t signal_mark; /* not 0 if the monitor stands in for Landlock's signal scope; see calls/inside.h */
    struct rendezvous rendezvous;
    struct network_services network;
    /* The supervisor is told of each call that the kernel fails with one of these errors, a bit for each
     * errno, and of each success of these calls, a bit for each number. */
    uint64_t explained_errors, observed_calls[SYSCALL_LIMIT / 64];
    bool recording; /* a process ends if the supervisor cannot record its denial */
    bool learning;  /* what only --permissive allows is expected, and gets no message */
    uint64_t stderr_device, stderr_inode;
};

extern struct settings settings;

#endif
