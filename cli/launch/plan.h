/* What a profile comes to on this machine, once its variables and links are resolved. */
#ifndef LZBOX_CLI_LAUNCH_PLAN_H
#define LZBOX_CLI_LAUNCH_PLAN_H

#include "abi/hooks.h"
#include "cli/launch/domains.h"
#include "cli/launch/library.h"
#include "cli/profile/inherited.h"
#include "cli/profile/rlimits.h"

struct expectation {
    bool allowed;
    const char *op, *target; /* with variables replaced */
    struct origin origin;    /* its folder is the one that a relative target starts from */
};

/* What the plugins need of the supervisor. */
struct plugin_needs {
    bool has_supervisor;
    string_list paths;               /* the values of their settings, as absolute paths */
    const char *shared[PLUGINS_MAX]; /* the file of each one's lz_shared, or NULL */
};

struct plan {
    struct rules rules;
    char **environment;
    uint64_t capabilities;
    struct rlimits rlimits;
    LIST_OF(struct expectation) expectations;
    module_list libraries; /* to be linked into the image */
    struct domains domains;
    struct plugin_needs plugin_needs;
    struct hooks *hooks; /* or NULL */
};

/* Finds every error in the profile that loading it did not. Changes nothing in the process. */
bool plan_make(struct context *context, const struct profile *profile, char *const *outer_environment,
               struct plan *plan);

/* Adds the rules that depend on the mounts and the inherited descriptors, and on `program` unless it is NULL.

 * With `to_run` it also makes the private folders. */
bool plan_complete(struct context *context, const char *program, const inherited_list *inherited, bool to_run,
                   struct plan *plan);

/* What --permissive still enforces: the rules that protect lzbox itself, and the redirects. */
struct rules plan_guards(struct context *context, const struct plan *plan);

#endif
