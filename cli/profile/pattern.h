/* The syntax of path patterns. policy/glob.c matches what is accepted here. */
#ifndef LZBOX_CLI_PROFILE_PATTERN_H
#define LZBOX_CLI_PROFILE_PATTERN_H

#include "cli/base/context.h"

struct pattern {
    const char *prefix; /* the components before the first wildcard, without escapes; may be relative or "" */
    string_list parts;  /* the other components, as written */
};

bool pattern_parse(struct context *context, const char *text, const struct origin *origin,
                   struct pattern *pattern);

/* Checks a pattern for one name. */
bool pattern_check_name(struct context *context, const char *name, const struct origin *origin,
                        bool *has_wildcard);

/* The pattern that matches just this text. */
const char *pattern_escape(struct context *context, const char *text);

/* Replaces each \xNN by that byte. pattern_parse does so itself. */
const char *pattern_decode(struct context *context, const char *text);

#endif
