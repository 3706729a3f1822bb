/* Questions put to a compiled profile. The image is flat and pointer-free. These functions are pure, use no
 * libc and no vector registers, and need under 2 KiB of stack: they run inside the monitor and in the
 * command. */
#ifndef LZBOX_POLICY_POLICY_H
#define LZBOX_POLICY_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct policy;

enum access {
    ACCESS_LIST = 1 << 0,  /* open a directory to list it */
    ACCESS_READ = 1 << 1,  /* comes with ACCESS_LIST */
    ACCESS_WRITE = 1 << 2, /* comes with ACCESS_READ */
    ACCESS_EXEC = 1 << 3,  /* comes with ACCESS_READ */
    /* Not a right: the file may be writable under another name, through a bind mount or an inherited
     * descriptor, so code must not stay mapped from it. */
    ACCESS_ALIASED = 1 << 4,
    /* Not a right: a write rule covers the name, so it or a folder above it may be replaced. */
    ACCESS_MOVABLE = 1 << 5,
    ACCESS_MASKED = 1 << 6, /* denied, but a file there reads as empty */
    ACCESS_QUIET = 1 << 7,  /* a denial gets no message */
    ACCESS_MAKE = 1 << 12,  /* a missing folder above a write rule, which mkdir may make */
    ACCESS_FILL = 1 << 13,  /* a folder in which a write rule names a file */
};

/* A path here is absolute, has no link, ".", "..", doubled or trailing slash, and need not end in a NUL. The
 * caller spells its own process's entry as /proc/self. The image must have passed policy_valid, in the
 * command. */

/* What hide_metadata leaves of a name. Every folder above a name that is not hidden is not hidden either. */
enum sight { SIGHT_HIDDEN, SIGHT_IF_FOLDER, SIGHT_VISIBLE };
enum sight policy_sight(const struct policy *policy, const char *path, size_t length);

/* The path that stands for exactly this one, or NULL. `source` gets the image's copy of the path. No target
 * lies at or below a source. */
const char *policy_redirect(const struct policy *policy, const char *path, size_t length,
                            const char **source);

/* If the path is the top of a private folder, or of a real path inside one, returns the name that leads
 * there. */
const char *policy_redirect_back(const struct policy *policy, const char *path, size_t length);

/* True for a folder that a private one covers, and that holds a private folder or a path which stays real.
 * The path ends in a NUL. */
bool policy_behind_private(const struct policy *policy, const char *path);

/* Returns the name that the program sees for a path in a private folder, which it writes to `seen`, or else
 * `path` itself. The two may be the same buffer. */
const char *policy_seen_name(const struct policy *policy, const char *path, char *seen, size_t size);

/* False if all names below the path have the same rights. */
bool policy_varies_below(const struct policy *policy, const char *path, size_t length);

/* False if no rule names this component, and no part of a pattern matches it but `*` and `**`. */
bool policy_may_tell(const struct policy *policy, const char *component);

/* False if `syscalls` denies the call. `denied_by` is then the rule, or NULL if `allow` lacks it. */
bool policy_call(const struct policy *policy, uint32_t number, const char **denied_by);

/* False only if naming the file `from` as `to` gives it no right that it lacked, and with `tree`, none to
 * anything that could lie below it. Both are NUL-terminated paths of the form above. */
bool policy_move_may_gain(const struct policy *policy, const char *from, const char *to, bool tree);

/* False only if nothing that could be written below `from` would land where writing is denied below `to`. */
bool policy_move_may_plant(const struct policy *policy, const char *from, const char *to);

/* True if every path may be written, apart from single files that are protected and so exist. */
bool policy_writes_everywhere(const struct policy *policy);

/* True if a write rule starts at exactly this path. No symbolic link may be made there, by symlink, link or
 * rename: the next start would resolve the rule through it, and could not tell it from one of the user's. */
bool policy_link_forbidden(const struct policy *policy, const char *path, size_t length);

enum net_op { NET_BIND, NET_CONNECT };
enum net_kind {
    NET_TCP,
    NET_UDP,
    NET_UNIX,
    NET_ABSTRACT,
    NET_FAMILY, /* a socket that is neither TCP, UDP nor Unix */
    NET_PING,   /* one of those that can only send echo requests and receive their replies */
    NET_ROUTES, /* one of those that is a NETLINK_ROUTE socket, through which glibc lists the machine's
                   addresses */
    NET_GROUP,  /* a multicast group to join, whatever the port */
    NET_REMOTE, /* some address other than loopback's, in either list */
    NET_ANY,    /* every address at once */
};

/* The address 0.0.0.0 in its IPv4-mapped form, and where the four bytes of IPv4 lie in that. */
#define NET_IPV4_ANY                                                                                         \
    {                                                                                                        \
        [10] = 0xff, [11] = 0xff                                                                             \
    }
#define NET_IPV4_OFFSET 12U
#define NET_IPV4_LOOPBACK                                                                                    \
    {                                                                                                        \
        [10] = 0xff, [11] = 0xff, [12] = 127, [15] = 1                                                       \
    }

struct net_target {
    enum net_kind kind;
    uint8_t address[16]; /* IPv6; IPv4 in its mapped form */
    uint16_t port;       /* host order */
    bool dual_stack;     /* the address is [::], and the question is whether IPv4 clients may come too */
    uint32_t scope;      /* the interface of a link-local address; no rule looks at it */
    /* NET_UNIX: a path. NET_ABSTRACT: the bytes after the first NUL. NET_TCP and NET_UDP:
     * nothing, or the host name under which a denial is to be reported. */
    const char *name;
    size_t name_length;
    uint32_t family; /* NET_FAMILY, NET_PING and NET_ROUTES: the AF_ number */
};

bool policy_network(const struct policy *policy, enum net_op op, const struct net_target *target);

/* True if the rule `any` stands in that list, so that no address needs to be looked at. */
bool policy_network_any(const struct policy *policy, enum net_op op);

/* True for 127.0.0.0/8 and [::1]. */
bool policy_is_loopback(const uint8_t address[16]);

/* The start of every UDP socket's filter; see cli/profile/datagram_filter.h. Its length is 0 if none is
 * needed. */
const struct sock_filter *policy_datagram_filter(const struct policy *policy, size_t *length);

/* The NAME of `family:NAME` for an AF_ number, or NULL. */
const char *policy_family_name(uint32_t family);

#endif
