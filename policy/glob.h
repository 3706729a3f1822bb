/* Glob matching in time proportional to the pattern's length times the path's, and in constant space. */
#ifndef LZBOX_POLICY_GLOB_H
#define LZBOX_POLICY_GLOB_H

#include "policy/layout.h"

/* Matches one name against *, ?, [...] and \ escapes. A character is a UTF-8 sequence, or else one byte. */
bool glob_match_name(const char *pattern, size_t pattern_length, const char *name, size_t length);

struct glob_progress {
    uint64_t pending; /* bit N: a further component may be matched against part N */
    bool here;        /* the glob matches the whole path */
    bool covered;     /* it matches the path or a folder above it */
};

/* `path` is what follows the glob's literal prefix: empty, or a slash before each component. */
struct glob_progress glob_run(const struct policy *policy, const struct policy_glob *glob, const char *path,
                              size_t length);

#endif
