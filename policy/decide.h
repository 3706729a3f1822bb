/* The one function that says whether a policy allows an operation. The monitor and --explain both call it, so
 * they cannot disagree. It is pure: the caller resolves paths first, and passes in whatever else the answer
 * needs to know about the file system. */
#ifndef LZBOX_POLICY_DECIDE_H
#define LZBOX_POLICY_DECIDE_H

#include "abi/operation.h"
#include "policy/policy.h"

/* A rename may set its source aside under a name that starts so. The program can put no link at such a name.
 */
#define MOVING_PREFIX ".lzbox-moving-"

/* What an operation acts on. Each operation reads only the fields that concern it. */
struct target {
    const char *name; /* a path, as policy.h describes; for OP_SYSCALL, the call's name */
    size_t length;    /* of the path */
    /* The name was read from a descriptor, so it may end in " (deleted)", or be no path at all. */
    bool from_descriptor;
    bool is_folder; /* OP_STAT: the caller has seen a folder there. OP_WRITE: the call only makes a folder */
    bool on_procfs; /* the caller has looked, which it must if policy_may_show_memory says so */
    /* The path led through a link that a rule denies, or through a hidden name. The rule may be NULL. */
    bool blocked;
    const char *blocked_by;
    const char *new_name;             /* OP_LINK and OP_RENAME; both names then end in a NUL */
    const struct net_target *address; /* OP_BIND and OP_CONNECT */
    uint32_t number;                  /* OP_SYSCALL */
};

enum decision {
    ALLOWED,
    TOLERATED, /* denied by the profile, but --permissive lets it go on; only the monitor gives this */
    DENIED,    /* a rule denies it, or none allows it */
    REFUSED,   /* no further rule could allow it */
};

struct verdict {
    enum decision decision;
    uint32_t access;  /* for an operation on a file: all the bits of enum access that its name has */
    const char *rule; /* DENIED: the rule, or NULL if one is lacking. REFUSED: the reason */
};

/* `policy` is that of the subject: the program's, or that of a domain with rules of its own. */
struct verdict policy_decide(const struct policy *policy, enum operation op, const struct target *target);

/* True if a file of this name would, on procfs, show memory or registers without regard to keys. */
bool policy_may_show_memory(const char *name, size_t length);

/* The length of a descriptor's name without the " (deleted)" that the kernel adds. */
size_t undeleted_length(const char *name, size_t length);

#endif
