/* What the profiles and the options ask for, as written: no variable is expanded, no file looked at. */
#ifndef LZBOX_CLI_PROFILE_PROFILE_H
#define LZBOX_CLI_PROFILE_PROFILE_H

#include "cli/base/context.h"

enum entry_kind {
    ENTRY_READ,
    ENTRY_WRITE,
    ENTRY_EXEC,
    ENTRY_LIST,
    ENTRY_DENY,
    ENTRY_READONLY,
    ENTRY_MASK,
    ENTRY_QUIET,
    ENTRY_PRIVATE,
    ENTRY_BIND,
    ENTRY_CONNECT,
    ENTRY_ENV_KEEP,
    ENTRY_ENV_SET,
    ENTRY_VARIABLE,
    ENTRY_CAPABILITY,
    ENTRY_REDIRECT,
    ENTRY_CALL_ALLOW,
    ENTRY_CALL_DENY,
    ENTRY_LIMIT,
    ENTRY_DOMAIN, /* its name and its library */
    ENTRY_SECRET, /* of the domain before it */
    ENTRY_EXPECT_ALLOW,
    ENTRY_EXPECT_DENY,
};

struct entry {
    enum entry_kind kind;
    const char *name; /* the key, if the entry comes from a mapping */
    const char *text;
    struct origin origin;
    const struct domain_profile *domain; /* for ENTRY_DOMAIN */
};

typedef LIST_OF(struct entry) entry_list;

struct profile {
    entry_list entries; /* of two entries with the same name, the later one wins */
    string_list files;  /* the absolute path of each profile read from a file */
    bool signal_outside;
    bool landlock;
    bool jit;
    bool hide_metadata;
    bool kill; /* on_violation */
};

/* What stands under a domain's name, apart from its library and its secrets. */
struct domain_profile {
    struct profile own;                     /* its rules, as entries */
    bool has_files, has_network, has_calls; /* each of these sections replaces the profile's */
    bool confined;
    uint64_t heap_size;
    uint64_t time_limit; /* in nanoseconds, or 0 */
};

#define PROFILE_DEFAULTS ((struct profile){.landlock = true, .jit = true})
#define PROFILE_MAX_INCLUDES 256U /* in all files together */

/* Adds the profiles that --profile names, in order, and those that they include. */
bool profile_load(struct context *context, const string_list *names, struct profile *profile);

#endif
