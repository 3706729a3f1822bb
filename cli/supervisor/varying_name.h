/* Tells which part of a file's name will be different in the next run, and makes patterns for such names.
 * These are guesses, but each pattern matches the name that it was made from. */
#ifndef LZBOX_CLI_SUPERVISOR_VARYING_NAME_H
#define LZBOX_CLI_SUPERVISOR_VARYING_NAME_H

#include "cli/base/context.h"

#define DIGITS "0123456789"
#define ANY_NUMBER "[0-9]*"

/* How a name was made. Each is a stronger sign of a temporary name than the one before it. */
enum creation {
    NOT_CREATED,
    CREATED,
    CREATED_EXCLUSIVELY,
    CREATED_PRIVATE, /* for its owner alone, as mkdtemp does */
    CREATED_AS_MKSTEMP,
};

/* The pattern for just this text. */
const char *proposal_literal(struct context *context, const char *name, size_t length);

bool name_is_temporary(const char *name, enum creation creation);
const char *name_temporary_pattern(struct context *context, const char *name);

/* True for a name such as 16384, 0001.log, 3fa85f64c0de or access-20260301.log. */
bool name_is_numbered(const char *name);

/* The pattern for names that differ from this one only in their numbers, or NULL if it has no number. */
const char *name_series_pattern(struct context *context, const char *name);

/* The pattern for names that differ from this one only in their longest word, or NULL if that is short or is
 * a number. */
const char *name_random_pattern(struct context *context, const char *name);

#endif
