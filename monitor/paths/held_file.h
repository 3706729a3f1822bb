/* A file that a pinned descriptor holds, together with its name. A handler checks the name and then acts on
 * the descriptor, so the file that was checked is the file that is changed, whatever is renamed meanwhile. */
#ifndef LZBOX_MONITOR_PATHS_HELD_FILE_H
#define LZBOX_MONITOR_PATHS_HELD_FILE_H

#include "monitor/core/pin.h"
#include "monitor/paths/lookup.h"

struct held_file {
    struct pin pin;
    bool from_descriptor;  /* the name was read from the descriptor */
    bool own_exe;          /* a copy of the running program, which may be read and run again */
    const char *denied_by; /* the rule that denies a link on the way */
    const char *last;      /* after held_parent: the last component as written, slashes and all */
    size_t length;         /* of the name */
    char name[NAME_SIZE];
};

static inline void held_drop(struct held_file *file)
{
    pin_drop(&file->pin);
}

/* Declares a held file that ends with its scope. */
#define HELD_FILE(name)                                                                                      \
    __attribute__((cleanup(held_drop))) struct held_file name;                                               \
    (name).pin = (struct pin)                                                                                \
    {                                                                                                        \
        0                                                                                                    \
    }

/* Each returns 0 or a negative errno. None checks a rule, except that a hidden name is denied. */

/* Flags that say which rule such a refusal is to ask for. */
#define HELD_TO_WRITE (1U << 30)
#define HELD_TO_EXEC (1U << 31)

/* A descriptor of the program, or AT_FDCWD. */
int64_t held_from_descriptor(struct held_file *file, int32_t fd);

/* The file at a path, through O_PATH. `flags`: AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
int64_t held_open(struct held_file *file, int32_t dir, const char *text, uint32_t flags);

/* The same for a path in the program's memory. */
int64_t held_load(struct held_file *file, int32_t dir, uint64_t path, uint32_t flags);

/* The directory of the last component. The name is that of the component itself. */
int64_t held_parent(struct held_file *file, int32_t dir, const char *text);

/* True if the last component is ".", ".." or the root, which no call can make or remove. */
bool held_is_dots(const struct held_file *file);

struct target held_target(const struct held_file *file);

/* Returns 0, or reports the denial. */
int64_t held_require(const struct held_file *file, enum operation op);

/* A rule that names a device is about its data. To remove or change the node takes a rule for its folder. */
int64_t held_refuse_device_change(const struct held_file *file, const char *last);

/* For changing metadata: as held_require, but what has no name is the program's own. */
int64_t held_require_change(const struct held_file *file);

/* held_from_descriptor and held_require_change in one, which can use a remembered name. */
int64_t held_to_change(struct held_file *file, int32_t fd);

#endif
