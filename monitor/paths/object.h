/* A file that is held by a claimed descriptor, with its name: what is judged is what is acted on. */
#ifndef LZBOX_MONITOR_PATHS_OBJECT_H
#define LZBOX_MONITOR_PATHS_OBJECT_H

#include "monitor/claim.h"
#include "monitor/paths/judge.h"
#include "monitor/paths/place.h"

#include <linux/openat2.h>

struct object {
    struct claim claim;
    bool from_descriptor;  /* the name was read from the descriptor */
    const char *denied_by; /* the rule that denies a link on the way */
    const char *last;      /* after object_parent: the last component as written, slashes and all */
    size_t length;
    char name[NAME_SIZE];
};

static inline void object_drop(struct object *object)
{
    claim_drop(&object->claim);
}

/* Declares an object that ends with its scope. */
#define OBJECT(name)                                                                                         \
    __attribute__((cleanup(object_drop))) struct object name;                                                \
    (name).claim = (struct claim)                                                                            \
    {                                                                                                        \
        0                                                                                                    \
    }

/* Each returns 0 or a negative errno. None judges, but for refusing a hidden name. */

/* Flags that say which rule such a refusal is to ask for. */
#define OBJECT_TO_WRITE (1U << 30)
#define OBJECT_TO_EXEC (1U << 31)

/* A descriptor of the program, or AT_FDCWD. */
int64_t object_hold(struct object *object, int32_t fd);

/* The file at a path, through O_PATH. `flags`: AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
int64_t object_open(struct object *object, int32_t dir, const char *text, uint32_t flags);

/* The same for a path in the program's memory. */
int64_t object_load(struct object *object, int32_t dir, uint64_t path, uint32_t flags);

/* The directory of the last component. The name is that of the component itself. */
int64_t object_parent(struct object *object, int32_t dir, const char *text);

/* True if the last component is ".", ".." or the root, which no call can make or remove. */
bool object_is_dots(const struct object *object);

struct path_verdict object_verdict(const struct object *object);

/* Returns 0, or reports the denial. */
int64_t object_require(const struct object *object, enum operation op);

/* A rule that names a device is about its data. To remove or change the node takes a rule for its folder. */
int64_t object_spare_device(const struct object *object, const char *last);

/* For changing metadata: as object_require, but what has no name is the program's own. */
int64_t object_require_change(const struct object *object);

/* openat2 for the monitor's own use, which a soft limit on descriptors does not stop. */
int64_t open_own(struct claim *claim, int32_t dir, const char *path, struct open_how how);

#endif
