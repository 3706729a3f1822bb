/* From the text of a path to the absolute name that a rule can judge.
 *
 * Nothing here is race-free, and nothing needs to be: the name is then opened with RESOLVE_NO_SYMLINKS, so
 * the kernel reaches the file of that name or none. */
#ifndef LZBOX_MONITOR_PATHS_LOOKUP_H
#define LZBOX_MONITOR_PATHS_LOOKUP_H

#include "monitor/core/pin.h"
#include "monitor/core/procfs.h"
#include "monitor/reports/decision.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NOT_HELD (-1)

struct lookup {
    int32_t dir;            /* held still for as long as the place lasts */
    const char *path;       /* relative to `dir`, or absolute; part of `name` */
    bool exact;             /* links have been resolved; else the text is taken to have none */
    bool detour;            /* a link or ".." was on the way */
    bool directory;         /* the text ends in a slash */
    int32_t held;           /* the name is the process's own /proc/self/fd/N; else NOT_HELD */
    const char *denied_by;  /* the rule that denies a link on the way */
    const char *redirected; /* the target, if the last component is the source of a redirect */
    const char *text;
    bool follow;
    enum operation op;
    uint32_t tries;
    struct pin pin;
    size_t length, base; /* of the name, and of the part that is `dir`'s name */
    char name[NAME_SIZE];
};

static inline size_t component_length(const char *text)
{
    size_t length = 0;
    while (text[length] != '/' && text[length] != '\0')
        length++;
    return length;
}

/* True for ".", ".." and the empty component. */
static inline bool is_dots(const char *component, size_t length)
{
    return length == 0 || (length <= 2 && component[0] == '.' && component[length - 1] == '.');
}

static inline void lookup_drop(struct lookup *lookup)
{
    pin_drop(&lookup->pin);
}

/* Declares a place that ends with its scope; the other arguments are those of lookup_begin. */
#define LOOKUP(name, ...)                                                                                    \
    __attribute__((cleanup(lookup_drop))) struct lookup name;                                                \
    lookup_begin(&(name), __VA_ARGS__)

/* `follow`: whether a link in the last component is followed. A hidden name is reported as a denial of `op`,
 * and never gets to the caller. */
void lookup_begin(struct lookup *lookup, int32_t dir, const char *text, bool follow, enum operation op);

/* True if there is a name to act on. The caller leaves the outcome in `result` and calls again: -ELOOP asks
 * for links to be resolved further. After false, `result` is final. */
bool lookup_next(struct lookup *lookup, int64_t *result);

/* The name as the target of a decision. */
static inline struct target lookup_target(const struct lookup *lookup)
{
    return (struct target){lookup->name, lookup->length, .blocked = lookup->denied_by != NULL,
                           .blocked_by = lookup->denied_by};
}

/* True if names are hidden or redirected. The kernel may then be given no path as the program wrote it. */
bool paths_are_virtual(void);

/* What /proc/self/exe is to lead to. The real link leads to the monitor. */
extern char program_name[NAME_SIZE];
bool is_own_exe(const char *name);

#endif
