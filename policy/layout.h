/* The format of the policy image, shared by its readers here and by its writer, cli/profile/compile.c.
 *
 * Paths form a trie of components. All its edges lie in one hash table, keyed by parent and name, so a lookup
 * costs one probe per component however many rules there are. A glob hangs on the node of its literal prefix.
 *
 * Folders in a row at which no rule ends and no two rules part share one node, so a rule adds only a few
 * nodes however deep it lies. Such a node stands for each of its folders alike. It has no globs, and no
 * effect but `grant_here`.
 */
#ifndef LZBOX_POLICY_LAYOUT_H
#define LZBOX_POLICY_LAYOUT_H

#include "policy/policy.h"

#define POLICY_MAGIC 0x31707a6cU /* "lzp1" */
#define POLICY_FAMILIES 64U
#define GLOB_MAX_PARTS 63U /* with the accepting state, one bit each in 64 */

/* The bits of enum access go on with these, which no verdict shows. */
enum {
    RIGHT_BIND = 1 << 8, /* a Unix socket */
    RIGHT_CONNECT = 1 << 9,
    MARK_WRITE_ROOT = 1 << 10,
    MARK_VISIBLE = 1 << 11, /* not hidden by hide_metadata, though it has no right */

    RIGHTS_READ = ACCESS_LIST | ACCESS_READ,
    RIGHTS_WRITE = RIGHTS_READ | ACCESS_WRITE,
    RIGHTS_EXEC = RIGHTS_READ | ACCESS_EXEC,
    RIGHTS_FILE = RIGHTS_WRITE | RIGHTS_EXEC,
    RIGHTS_ALL = RIGHTS_FILE | RIGHT_BIND | RIGHT_CONNECT,
};

struct policy_span {
    uint32_t first, count;
};

struct policy_effect {
    uint32_t grant;      /* to the path and all below it */
    uint32_t grant_here; /* to the path alone */
    uint32_t remove;     /* from the path and all below it, whatever grants it */
    uint32_t origin;     /* text: the rule that removes */
};

struct policy_node {
    uint32_t parent;
    struct policy_span name; /* text: the first component */
    uint32_t tail;           /* how many bytes after the name hold further components, each after a slash */
    struct policy_effect effect;
    struct policy_span globs;
    uint32_t indexed;                   /* how many of the globs, at their end, are found through `grams` */
    struct policy_span grams;           /* a hash table, whose size is 0 or a power of two */
    uint32_t grant_below, remove_below; /* the union over all descendants and their globs */
};

struct policy_slot {
    uint32_t hash;
    uint32_t node; /* 0, the root, marks a free slot */
};

struct policy_glob {
    struct policy_span parts;
    struct policy_effect effect;
};

/* Four bytes that every path holds which the glob covers, if a slash is put at the path's end. A lookup tries
 * only the globs whose bytes it finds, so its cost does not grow with their number. */
struct policy_gram {
    uint32_t bytes;
    uint32_t glob; /* 1 + its place among the node's; 0 marks a free slot */
};

static inline uint32_t gram_hash(uint32_t bytes)
{
    return (uint32_t)(bytes * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

struct policy_address {
    uint8_t op, kind;
    uint8_t prefix;    /* how many leading bits of the address count */
    uint8_t ipv6_only; /* a short IPv6 prefix spans the mapped addresses, but does not mean them */
    uint16_t low_port, high_port;
    uint8_t address[16];
    struct policy_span name; /* text: the pattern of a NET_ABSTRACT rule */
};

/* True if the rule's prefix covers the address. */
bool policy_rule_covers(const struct policy_address *rule, const uint8_t address[16]);

struct policy_redirect {
    struct policy_span source; /* text */
    uint32_t target;           /* text */
    uint16_t both_ways;        /* ".." from the target leads to the source's folder, as from a mount */
    uint16_t is_real; /* it leads from inside a private folder back to the path that the program sees */
};

enum call_verdict { CALL_ALLOWED, CALL_UNLISTED, CALL_DENIED };

struct policy_call {
    uint32_t verdict;
    uint32_t origin; /* text: the rule that denies */
};

/* In these spans `first` is a byte offset into the image. In all others it is an index into a section. */
struct policy {
    uint32_t magic;
    uint32_t any; /* a bit per enum net_op */
    uint32_t hide_metadata;
    uint32_t resolves; /* the profile names a host, and so allows what resolvers do on the side */
    uint8_t families[POLICY_FAMILIES / 8];
    struct policy_span nodes;
    struct policy_span slots; /* a power of two */
    struct policy_span globs;
    struct policy_span grams;
    struct policy_span parts; /* spans of text, a component of a glob each; an empty one stands for ** */
    struct policy_span addresses;
    struct policy_span datagram_filter; /* of struct sock_filter */
    struct policy_span redirects;
    struct policy_span calls; /* by number; empty if the profile restricts none */
    struct policy_span text;  /* ends in a NUL */
};

#define POLICY_SECTION(policy, type, section)                                                                \
    ((const type *)(const void *)((const char *)(policy) + (policy)->section.first))

static inline const char *policy_text(const struct policy *policy, uint32_t offset)
{
    return POLICY_SECTION(policy, char, text) + offset;
}

/* FNV-1a of the text before `*length` or the first `stop`, to which it lowers `*length`. The high half is
 * folded in because the table uses the low bits. */
static inline uint32_t policy_hash(uint32_t parent, const char *text, size_t *length, char stop)
{
    uint32_t hash = 0x811c9dc5U ^ (parent * 0x9e3779b1U);
    size_t i = 0;
    for (; i < *length && text[i] != stop; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x01000193U;
    *length = i;
    return hash ^ (hash >> 16);
}

#endif
