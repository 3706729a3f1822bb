/* The last step of the command: become the monitor. */
#ifndef LZBOX_CLI_LAUNCH_LAUNCH_H
#define LZBOX_CLI_LAUNCH_LAUNCH_H

#include "abi/audit_ring.h"
#include "abi/hooks.h"
#include "cli/launch/domains.h"
#include "cli/launch/library.h"
#include "cli/profile/compile.h"
#include "cli/profile/inherited.h"
#include "cli/profile/rlimits.h"

struct launch_request {
    struct compiled profile;
    struct compiled guards;    /* what is enforced in its place under --permissive; else empty */
    module_list libraries;     /* checked by library_check */
    const struct hooks *hooks; /* or NULL */
    struct domains domains;
    const struct rlimits *rlimits;
    const inherited_list *inherited;
    const char *program; /* as execve would get it: after the search of PATH, links not resolved */
    char *const *argv;
    char *const *envp;
    bool keys;          /* false under --no-mpk */
    bool intercept_all; /* --intercept all */
    bool rewrite;       /* false under --rewrite off */
    bool signal_outside;
    bool lacks_signal_scope; /* signals must stay inside, and Landlock cannot see to that */
    bool quiet;
    bool virtual_paths; /* hide_metadata, or a redirect */
    bool may_chroot;    /* it holds the capability */
    bool kill;
    bool learning;
    bool recording;
    const char *description; /* for --status */
    uint64_t explained_errors;
    const uint64_t *observed_calls; /* as in the settings; or NULL */
    struct rendezvous rendezvous;
    struct network_services network;
    bool binds_mapped_names; /* a Unix socket may be bound to a path that is not the host's */
    int image;               /* from image_file_create, or -1 */
    bool jit;
    bool site_counts;
    bool shared_landing; /* see abi/machine.h */
    bool gadgets;        /* --backend seccomp */
};

/* Capabilities, no_new_privs and Landlock are in place already. The monitor opens the program, and exits
 * with 126 or 127 and a line if it cannot. Returns only on failure, having written one line. */
void launch(const struct launch_request *request);

#endif
