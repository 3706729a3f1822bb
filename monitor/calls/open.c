/* open and its kin. A descriptor is the program's from the moment that it exists, because any thread can use
 * it through a free call. So every check comes before the open, and the open is narrowed to what was checked.
 */
#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/own_maps.h"
#include "monitor/core/task.h"
#include "monitor/paths/held_file.h"
#include "monitor/paths/name_cache.h"
#include "monitor/paths/own_exe.h"
#include "monitor/reports/report.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEFILE 0100000 /* glibc defines its name as 0 */
#define TMPFILE (O_TMPFILE & ~O_DIRECTORY)
#define PATH_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define KNOWN_FLAGS                                                                                          \
    (O_ACCMODE | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC | O_ASYNC |          \
     O_DIRECT | LARGEFILE | O_NOATIME | TMPFILE | PATH_FLAGS)
#define KNOWN_LIMITS                                                                                         \
    (RESOLVE_NO_XDEV | RESOLVE_NO_MAGICLINKS | RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH | RESOLVE_IN_ROOT |     \
     RESOLVE_CACHED)

static bool writes(uint64_t flags)
{
    return (flags & (O_ACCMODE | O_TRUNC | TMPFILE)) != 0;
}

/* A controlling terminal can be written through /dev/tty, so one that may only be read must not become that.
 */
static uint64_t no_terminal(uint64_t flags, const char *name, size_t length)
{
    const bool writable = writes(flags) || (strncmp(name, "/dev/", strlen("/dev/")) == 0 &&
                                            (access_of(name, length, false) & ACCESS_WRITE) != 0);
    return writable || (flags & O_PATH) != 0 ? 0 : O_NOCTTY;
}

static int64_t open_held(struct held_file *file, const struct open_how *how)
{
    const struct open_how again = {how->flags | no_terminal(how->flags, file->name, file->length), how->mode,
                                   0};
    return pin_open(&file->pin, NULL, &again);
}

static int64_t open_own_exe(const struct open_how *how)
{
    HELD_FILE(copy);
    copy.name[copy.length = 0] = '\0';
    const int64_t result = writes(how->flags) ? -ETXTBSY : own_exe_copy(&copy.pin);
    return result < 0 ? result : open_held(&copy, how);
}

/* /proc/self/fd/N gives the mode that is held already. For more, the file needs a rule. */
static int64_t reopen(int32_t fd, const struct open_how *how)
{
    HELD_FILE(file);
    const int64_t result = held_from_descriptor(&file, fd);
    const int64_t held = result < 0 ? result : AS_MONITOR(SYS_fcntl, fd, F_GETFL);
    if (held < 0)
        return held == -EBADF ? -ENOENT : held;
    const uint64_t mode = held & (O_ACCMODE | O_PATH);
    const bool within =
        (how->flags & TMPFILE) == 0 && (mode == O_RDWR || (mode == O_RDONLY && !writes(how->flags)) ||
                                        (mode == O_WRONLY && (how->flags & O_ACCMODE) == O_WRONLY));
    /* The kernel opens no link through its descriptor, while by its name the link would be followed. */
    struct stat status = {0};
    const bool is_link =
        (held & O_PATH) != 0 && AS_MONITOR(SYS_fstat, fd, &status) == 0 && S_ISLNK(status.st_mode);
    if (!within && !is_link && (how->flags & O_PATH) == 0) {
        const bool named = file.name[0] == '/' && undeleted_length(file.name, file.length) == file.length;
        /* The file's name may stand for another file by now, and the rule for it is meant for that one. */
        if (named || on_procfs(fd))
            return LOOK_AGAIN; /* by its name, as any other path */
        if (held_require(&file, writes(how->flags) ? OP_WRITE : OP_READ) < 0)
            return -EACCES;
    }
    return open_held(&file, how);
}

/* A name like those of /proc/PID/mem is opened from its folder, once that is known not to be on a procfs. */
static int64_t open_unless_procfs(const struct lookup *lookup, const struct open_how *how)
{
    PIN(parent);
    const int64_t result = lookup_pin_parent(lookup, &parent);
    if (result < 0)
        return result;
    if (on_procfs(parent.fd))
        return enforce(OP_READ, &(struct target){lookup->name, lookup->length, .on_procfs = true});
    pin_drop(lookup->anchor); /* the open may sleep */
    return pin_open(&parent, last_component(lookup->path, strlen(lookup->path)), how);
}

/* Returns what the open would do. What would fail anyway fails as it would, and without a message. */
static int64_t operation_of(const struct lookup *lookup, uint64_t flags)
{
    struct stat status = {0};
    if (!lookup->exact)
        return LOOK_AGAIN;
    const int64_t found = AS_MONITOR(SYS_newfstatat, lookup->dir, lookup->path, &status, AT_SYMLINK_NOFOLLOW);
    if (found == 0 && (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL))
        return -EEXIST;
    const bool creates = found == -ENOENT && (flags & O_CREAT) != 0 && own_proc_entry(lookup->name) == NULL;
    if (found < 0 && !creates)
        return found;
    if (!creates && !S_ISDIR(status.st_mode) && (flags & O_DIRECTORY) != 0)
        return -ENOTDIR;
    if (S_ISDIR(status.st_mode) && (flags & O_CREAT) != 0)
        return -EISDIR;
    return creates || writes(flags) ? OP_WRITE : S_ISDIR(status.st_mode) ? OP_LIST : OP_READ;
}

/* The most that an open with these flags can do. */
static enum operation most_of(uint64_t flags)
{
    return writes(flags) || (flags & O_CREAT) != 0 ? OP_WRITE
           : (flags & O_DIRECTORY) != 0            ? OP_LIST
                                                   : OP_READ;
}

/* Requires the right that the open needs on the file as it is now. Narrows `how`, so that the kernel fails
 * the call if the file has changed meanwhile and it would need more. */
static int64_t check_narrowly(const struct lookup *lookup, struct open_how *how)
{
    const struct target target = lookup_target(lookup);
    const int64_t op = operation_of(lookup, how->flags);
    if (op == OP_READ || op == OP_LIST)
        *how = (struct open_how){(how->flags & ~(uint64_t)O_CREAT) | (op == OP_LIST ? O_DIRECTORY : 0), 0,
                                 how->resolve};
    return op < 0 ? op : enforce((enum operation)op, &target);
}

/* A masked file reads as a sealed, empty memfd. */
static int64_t open_empty(const struct open_how *how)
{
    PIN(empty);
    int64_t result =
        PIN_CREATE(&empty, SYS_memfd_create, (uint64_t) "masked", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (result == 0)
        result = AS_MONITOR(SYS_fcntl, empty.fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SEAL);
    return result < 0
               ? result
               : pin_open(&empty, NULL, &(struct open_how){.flags = how->flags & (O_CLOEXEC | O_NONBLOCK)});
}

/* All that the verdict on an open depends on, besides the path. The flags fit below the domain's number. */
static uint32_t question_of(uint64_t flags)
{
    _Static_assert(KNOWN_FLAGS < 1 << 24, "room for the domain");
    return (uint32_t)flags | (uint32_t)thread_self()->domain << 24;
}

/* A process that can change its user or its root would find something else at the same path afterwards. */
static bool may_remember(const struct lookup *lookup)
{
    const bool keeps_its_user =
        !settings.privileged && settings.uids[0] == settings.uids[1] && settings.uids[1] == settings.uids[2];
    return lookup->steady && !lookup->directory && (lookup->flags & KNOWN_LIMITS) == 0 &&
           (keeps_its_user || (lookup->as_of == 0 && !paths_are_virtual())) &&
           strncmp(lookup->name, "/proc/", strlen("/proc/")) != 0 &&
           strncmp(lookup->name, "/dev/", strlen("/dev/")) != 0;
}

/* lookup_confine stands for a slash at the end by changing the flags, which F_GETFL would show. The slash
 * itself keeps the kernel to a folder just as well, so this puts it back, with the flags that were `asked`
 * for. */
static __attribute__((noinline)) int64_t open_with_slash(const struct lookup *lookup, struct open_how how,
                                                         uint64_t asked)
{
    char path[PATH_MAX];
    const uint64_t changed = O_DIRECTORY | O_NOFOLLOW;
    if (format(path, sizeof path, "%s/", lookup->path) != strlen(lookup->path) + 1)
        return -ENAMETOOLONG;
    how.flags = (how.flags & ~changed) | (asked & changed);
    return pin_open(lookup->anchor, path, &how);
}

/* Later calls will ask for the name of a folder, or of a file whose metadata they may change. */
static int64_t open_and_remember(const struct lookup *lookup, const struct open_how *how, uint64_t asked)
{
    const bool wanted = (how->flags & (O_DIRECTORY | O_ACCMODE)) != 0 && (how->flags & TMPFILE) == 0 &&
                        lookup->found == FOUND_NAME;
    const uint64_t as_of = wanted && lookup->as_of == 0 ? name_cache_now() : lookup->as_of;
    const int64_t fd = lookup->directory ? open_with_slash(lookup, *how, asked)
                                         : pin_open(lookup->anchor, lookup->path, how);
    if (fd >= 0 && wanted)
        name_cache_opened((int32_t)fd, lookup->name, lookup->length, as_of);
    return fd;
}

static int64_t open_found(const struct lookup *lookup, struct open_how how)
{
    if (lookup->found == FOUND_DESCRIPTOR || lookup->found == FOUND_OWN_EXE) {
        pin_drop(lookup->anchor); /* the open may sleep */
        return lookup->found == FOUND_DESCRIPTOR ? reopen(lookup->descriptor, &how) : open_own_exe(&how);
    }
    const uint64_t asked = how.flags;
    const struct target target = lookup_target(lookup);
    lookup_confine(lookup, &how);
    how.flags |= no_terminal(how.flags, lookup->name, lookup->length);
    if ((how.flags & O_PATH) != 0)
        return lookup_outcome(open_and_remember(lookup, &how, asked));
    const struct verdict verdict = decide(most_of(how.flags), &target);
    const bool allowed = verdict.decision == ALLOWED;
    if (verdict.decision == DENIED && (lookup->masked || (verdict.access & ACCESS_MASKED) != 0) &&
        operation_of(lookup, how.flags) == OP_READ)
        return open_empty(&how);
    const int64_t result = allowed ? 0 : check_narrowly(lookup, &how);
    if (result < 0 || policy_may_show_memory(lookup->name, lookup->length))
        return result < 0 ? result : lookup_outcome(open_unless_procfs(lookup, &how));
    const int64_t fd = open_and_remember(lookup, &how, asked);
    if (allowed && fd >= 0 && (how.flags & O_DIRECTORY) == 0 && may_remember(lookup))
        name_cache_add(lookup->text, question_of(asked), lookup->name, lookup->length, lookup->as_of);
    return lookup_outcome(fd);
}

/* The kernel takes a number before it walks the path, so EMFILE comes before the errors of a lookup. Whether
 * it also comes before those of an empty or unreadable path depends on the kernel, which is therefore shown
 * that path. */
static int64_t unless_table_is_full(int64_t error, const char *text)
{
    const char *probe = text == NULL || text[0] == '\0' ? text : "x";
    return error != INTERRUPTED && pins_table_is_full(probe) ? -EMFILE : error;
}

static __attribute__((noinline)) int64_t open_text(int32_t dir, const char *text, struct open_how how)
{
    const bool exclusive = (how.flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    const enum operation op = how.flags & O_PATH               ? OP_STAT
                              : writes(how.flags) || exclusive ? OP_WRITE
                                                               : OP_READ;
    const bool follows = (how.flags & O_NOFOLLOW) == 0 && !exclusive;
    LOOKUP(lookup, dir, text,
           (uint32_t)how.resolve | (follows ? LOOKUP_FOLLOW : 0) | (how.flags & O_CREAT ? LOOKUP_CREATE : 0),
           op);
    int64_t result = 0;
    while (lookup_next(&lookup, &result))
        result = open_found(&lookup, how);
    if (result >= 0)
        own_maps_replace(lookup.name, (int32_t)result, how.flags);
    else
        lookup_end(&lookup); /* its folder may have the last free number */
    const bool kernel_said_missing = result == -ENOENT && !lookup.exact && text[0] == '/' && task_alone();
    return result >= 0 || kernel_said_missing ? result : unless_table_is_full(result, text);
}

/* The kernel checks the flags before it looks at the path, and fails an empty path next. */
static int64_t check_flags(struct open_how how)
{
    const int64_t result = AS_MONITOR(SYS_openat2, -1, "", &how, sizeof how);
    return result == -EINVAL || result == -EAGAIN ? result : 0;
}

/* Inline, since each frame that spans a system call costs a mispredicted return. */
static inline __attribute__((always_inline)) int64_t open_path(int32_t dir, uint64_t path,
                                                               struct open_how how)
{
    char text[PATH_MAX];
    const int64_t length = program_string(text, path, sizeof text);
    if (length < 0)
        return unless_table_is_full(length, NULL);
    /* A remembered verdict skips the decision, in which a plugin that asks learns the name. */
    const char *name =
        text[0] == '/' && how.resolve == 0 && task_self()->root == NULL && task_self()->paths == NULL
            ? name_cache_find(text, length, question_of(how.flags))
            : NULL;
    if (name != NULL) {
        const struct open_how confined = {how.flags | (writes(how.flags) ? 0 : O_NOCTTY), how.mode,
                                          RESOLVE_NO_SYMLINKS};
        const int64_t fd = pin_open(&(struct pin){.fd = AT_FDCWD}, name, &confined);
        if (fd != -ELOOP && fd != -ENOTDIR)
            return fd >= 0 ? fd : unless_table_is_full(fd, text);
    }
    return open_text(dir, text, how);
}

/* openat2 rejects what open ignores. */
static int64_t open_leniently(int32_t dir, uint64_t path, uint64_t flags, uint64_t mode)
{
    flags &= flags & O_PATH ? PATH_FLAGS : KNOWN_FLAGS;
    const struct open_how how = {flags, flags & (O_CREAT | TMPFILE) ? mode & 07777 : 0, 0};
    const bool doubtful =
        (flags & TMPFILE) != 0 || (flags & (O_CREAT | O_DIRECTORY)) == (O_CREAT | O_DIRECTORY);
    return doubtful && check_flags(how) < 0 ? -EINVAL : open_path(dir, path, how);
}

int64_t sys_open(const struct call *call)
{
    return open_leniently(AT_FDCWD, call->arg[0], call->arg[1], call->arg[2]);
}

int64_t sys_openat(const struct call *call)
{
    return open_leniently(int_arg(call, 0), call->arg[1], call->arg[2], call->arg[3]);
}

int64_t sys_creat(const struct call *call)
{
    return open_leniently(AT_FDCWD, call->arg[0], O_CREAT | O_WRONLY | O_TRUNC, call->arg[1]);
}

int64_t sys_openat2(const struct call *call)
{
    struct open_how how;
    int64_t result = program_struct(&how, sizeof how, sizeof how, call->arg[2], call->arg[3]);
    if (result == 0)
        result = (how.flags & ~(uint64_t)KNOWN_FLAGS) != 0 || (how.resolve & ~(uint64_t)KNOWN_LIMITS) != 0
                     ? -EINVAL
                     : check_flags(how);
    return result < 0 ? result : open_path(int_arg(call, 0), call->arg[1], how);
}
