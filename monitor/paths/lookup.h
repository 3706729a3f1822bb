/* Turns the text of a path into the host's absolute name for it, which is what a rule can be checked against.
 *
 * A lookup is a series of tries. The first takes the text as it is written, and makes no system call for an
 * absolute path. Later ones go one component at a time, as the kernel does: they read each symbolic link, and
 * follow the name map and the RESOLVE_ flags of openat2.
 *
 * None of this is free of races, and it need not be. The result holds no link and no "..", and is opened with
 * RESOLVE_NO_SYMLINKS, so the kernel reaches the file of that name or none. A folder that the result starts
 * from may be renamed meanwhile, but no rename gives a file a right that it lacked. A file that is then moved
 * into that folder is checked by the folder's old name; docs/security.md lists that limit. */
#ifndef LZBOX_MONITOR_PATHS_LOOKUP_H
#define LZBOX_MONITOR_PATHS_LOOKUP_H

#include "monitor/core/pin.h"
#include "monitor/core/procfs.h"
#include "monitor/paths/name_map.h"
#include "monitor/reports/decision.h"

#include <linux/openat2.h>

/* The result of a step that needs a more careful try. It is no errno, and never leaves lookup_next. */
#define LOOK_AGAIN (-4096)

/* These go with the RESOLVE_ flags of openat2. */
enum lookup_flag {
    LOOKUP_FOLLOW = 1 << 16, /* a symbolic link in the last component */
    LOOKUP_CREATE = 1 << 17, /* O_CREAT, for which a slash at the end is an error */
    LOOKUP_PARENT = 1 << 18, /* the last component is to be made or removed, so it is only named */
};

enum lookup_result {
    FOUND_NAME,
    FOUND_DESCRIPTOR, /* /proc/self/fd/N, with N in `descriptor` */
    FOUND_OWN_EXE,    /* /proc/self/exe, of a program whose file has no name */
    FOUND_NAMESPACE,  /* /proc/PID/ns/NAME, a link that the kernel must follow itself */
};

struct lookup {
    /* The question. */
    int32_t start;
    const char *text;
    uint32_t flags;
    enum operation op; /* what the denial of a hidden name is reported as */

    /* The answer. */
    enum lookup_result found;
    int32_t descriptor;
    int32_t dir;           /* a pinned folder, or AT_FDCWD if `path` is absolute */
    const char *path;      /* leads from `dir` to the file; mostly the end of `name` */
    const char *last;      /* LOOKUP_PARENT: the last component, with the slashes after it */
    bool exact;            /* links have been looked for; else the text is taken to have none */
    bool directory;        /* the text ends in a slash, so the file must be a folder */
    const char *denied_by; /* the rule that denies a link on the way, or NULL */
    bool masked;           /* that rule is a mask */
    bool steady;    /* the sandbox can change no link and no folder whose ".." the way has led through */
    uint64_t as_of; /* by name_cache_now; 0 if the name follows from the text alone */
    size_t length;  /* of the name; while that is built, the root has length 0 */
    char name[NAME_SIZE];

    /* The state. */
    uint32_t tries;
    size_t base;        /* how much of the name is that of `dir`, or NO_BASE */
    struct pin *anchor; /* the pin on `dir`. A new folder is opened from the old one, so there are two */
    struct pin pins[2];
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

/* Returns the last component with the slashes after it. For the root that is just the slashes. */
static inline const char *last_component(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == '/')
        length--;
    while (length > 0 && text[length - 1] != '/')
        length--;
    return text + length;
}

void lookup_begin(struct lookup *lookup, int32_t dir, const char *text, uint32_t flags, enum operation op);
void lookup_end(struct lookup *lookup);

/* Declares a lookup that ends with its scope. The other arguments are those of lookup_begin. */
#define LOOKUP(name, ...)                                                                                    \
    __attribute__((cleanup(lookup_end))) struct lookup name;                                                 \
    lookup_begin(&(name), __VA_ARGS__)

/* True if there is a name to act on. The caller leaves the outcome in `result`, which may be LOOK_AGAIN, and
 * calls again. After false, `result` is final. A hidden name is reported here, and never reaches the caller.
 */
bool lookup_next(struct lookup *lookup, int64_t *result);

/* Adds to `how` what keeps the kernel to the name that was found. Pass the open's result to lookup_outcome.
 */
void lookup_confine(const struct lookup *lookup, struct open_how *how);

/* Under RESOLVE_NO_SYMLINKS, ELOOP means that a link is in the way. */
int64_t lookup_outcome(int64_t opened);

/* Pins the folder that holds the last component. Returns 0, LOOK_AGAIN or a negative errno. */
int64_t lookup_pin_parent(const struct lookup *lookup, struct pin *pin);

static inline struct target lookup_target(const struct lookup *lookup)
{
    return (struct target){lookup->name, lookup->length, .blocked = lookup->denied_by != NULL,
                           .blocked_by = lookup->denied_by};
}

#endif
