/* Walks along the text of a path, as the kernel's link_path_walk does, and builds the host's name for it.
 *
 * The kernel is asked about each component by a path from a pinned folder, the anchor, or by the absolute
 * name. A relative path keeps to its anchor, because the folders above that may be closed to the program. */
#include "monitor/paths/walk.h"

#include "gate/call.h"
#include "gate/thread.h"
#include "monitor/paths/folder_name.h"
#include "monitor/paths/name_cache.h"
#include "monitor/paths/own_exe.h"
#include "runtime/page.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define LINKS_MAX 40 /* as in the kernel */
#define SCOPED (RESOLVE_BENEATH | RESOLVE_IN_ROOT)
#define NOSYMFOLLOW 0x2000 /* ST_NOSYMFOLLOW, which glibc's headers may lack */

struct walk_state {
    struct lookup *lookup;
    enum care care;
    const char *rest; /* the text that is left */
    uint32_t links;
    uint32_t depth; /* SCOPED: how many components below the start */
    /* RESOLVE_NO_XDEV: the kernel learns the root's mount only from an absolute path, a scope or "..". Until
     * then it takes every absolute link for a step to another mount. */
    bool has_met_root;
    uint64_t mount; /* RESOLVE_NO_XDEV: the mount that the walk began on */
    /* SCOPED: the source of the redirect that the walk is in, or NULL, and the depth of that source. */
    const char *source;
    uint32_t source_depth;
    char text[2 * PATH_MAX]; /* holds `rest` at its end, once a link's text has been put in front */
};

static bool append(struct lookup *lookup, const char *component, size_t length)
{
    if (lookup->length + length + 4 > sizeof lookup->name)
        return false;
    lookup->name[lookup->length] = '/';
    memcpy(lookup->name + lookup->length + 1, component, length);
    lookup->length += length + 1;
    lookup->name[lookup->length] = '\0';
    return true;
}

/* ".." from a folder that is renamed meanwhile could lead anywhere, so above the anchor the name is absolute.
 */
static void pop(struct lookup *lookup)
{
    while (lookup->length > 0 && lookup->name[--lookup->length] != '/')
        continue;
    lookup->name[lookup->length] = '\0';
    if (lookup->length < lookup->base)
        lookup->base = NO_BASE;
}

static void jump(struct lookup *lookup, const char *name)
{
    lookup->length = strlen(name);
    memcpy(lookup->name, name, lookup->length + 1);
    lookup->base = NO_BASE;
}

/* The path by which the kernel reaches the name from `dir`. */
static const char *reach(const struct lookup *lookup)
{
    if (lookup->base == NO_BASE)
        return lookup->length > 0 ? lookup->name : "/";
    return lookup->length > lookup->base ? lookup->name + lookup->base + 1 : ".";
}

static int64_t name_anchor(struct lookup *lookup)
{
    lookup->dir = lookup->anchor->fd;
    lookup->steady = false;
    const int64_t length = lookup->exact || lookup->anchor->kind == PIN_OWN
                               ? folder_name(lookup->dir, lookup->name)
                               : name_cache_descriptor(lookup->dir, lookup->name, &lookup->as_of);
    if (length < 0 || lookup->name[0] != '/')
        return length < 0 ? length : -ENOTDIR;
    lookup->base = lookup->length = length == 1 ? 0 : length;
    lookup->name[lookup->length] = '\0';
    return 0;
}

/* Goes on from a descriptor of the program's, or from AT_FDCWD. */
static int64_t anchor_at(struct lookup *lookup, int32_t fd)
{
    pin_drop(lookup->anchor);
    const int64_t result = pin_use_or_copy(lookup->anchor, fd);
    return result < 0 ? result : name_anchor(lookup);
}

/* Goes on from the folder at `path`. Its name is read from the new descriptor, so `path` may be "..". */
static int64_t move_anchor(struct lookup *lookup, const char *path)
{
    struct pin *next = &lookup->pins[lookup->anchor == lookup->pins];
    const int64_t result = open_own(next, lookup->dir, path,
                                    (struct open_how){O_PATH | O_DIRECTORY, .resolve = RESOLVE_NO_SYMLINKS});
    if (result < 0)
        return lookup_outcome(result);
    pin_drop(lookup->anchor);
    lookup->anchor = next;
    return name_anchor(lookup);
}

/* What lies in /proc differs from process to process. */
static bool is_steady(const struct lookup *lookup)
{
    return (lookup->length == 0 ||
            (access_of(lookup->name, lookup->length, false) & (ACCESS_MOVABLE | ACCESS_ALIASED)) == 0) &&
           strncmp(lookup->name, "/proc/", strlen("/proc/")) != 0;
}

/* Returns 0 if the name is a folder that may be searched, or else the kernel's error. */
static int64_t check_searchable(struct lookup *lookup, bool by_absolute_name)
{
    char unused;
    lookup->steady = lookup->steady && is_steady(lookup);
    memcpy(lookup->name + lookup->length, "/.", sizeof "/."); /* `append` has left room for this */
    lookup->length += strlen("/.");
    const int64_t result =
        AS_MONITOR(SYS_readlinkat, lookup->dir, by_absolute_name ? lookup->name : reach(lookup), &unused, 1);
    pop(lookup);
    return result == -EINVAL ? 0 : result;
}

static int64_t check_mount(struct walk_state *walk)
{
    const struct lookup *lookup = walk->lookup;
    struct statx status = {0};
    if ((lookup->flags & RESOLVE_NO_XDEV) == 0 ||
        AS_MONITOR(SYS_statx, lookup->dir, reach(lookup), AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_MNT_ID,
                   &status) < 0)
        return 0;
    if (walk->mount == UINT64_MAX)
        walk->mount = status.stx_mnt_id;
    return status.stx_mnt_id == walk->mount ? 0 : -EXDEV;
}

/* After a chroot, the folders above the root may be closed. The root is then reached from the working folder.
 */
static int64_t go_to_root(struct walk_state *walk)
{
    struct lookup *lookup = walk->lookup;
    const char *root = name_map_root();
    walk->depth = 0;
    walk->source = NULL;
    if ((lookup->flags & SCOPED) != 0)
        return (lookup->flags & RESOLVE_BENEATH) != 0 ? -EXDEV : anchor_at(lookup, lookup->start);
    jump(lookup, root);
    if (*root == '\0' || check_searchable(lookup, true) == 0)
        return 0;
    int64_t result = lookup->exact ? anchor_at(lookup, AT_FDCWD) : LOOK_AGAIN;
    while (result == 0 && lookup->length > strlen(root))
        result = move_anchor(lookup, "..");
    if (result == 0 && strcmp(lookup->name, root) != 0)
        jump(lookup, root);
    return result;
}

static int64_t climb(struct walk_state *walk)
{
    struct lookup *lookup = walk->lookup;
    const bool scoped = (lookup->flags & SCOPED) != 0;
    const bool at_root = scoped ? walk->depth == 0 : strcmp(lookup->name, name_map_root()) == 0;
    const char *back = at_root ? NULL : name_map_source(lookup->name, lookup->length);
    const bool leaves_anchor = back == NULL && !at_root && lookup->length == lookup->base;
    walk->has_met_root = true;
    /* By its absolute name, an anchor that is itself a link would be followed. */
    if (leaves_anchor && check_searchable(lookup, false) == -ENOTDIR)
        return -ENOTDIR;
    const int64_t result = check_searchable(lookup, leaves_anchor);
    if (result < 0)
        return leaves_anchor ? move_anchor(lookup, "..") : result;
    if (at_root)
        return (lookup->flags & RESOLVE_BENEATH) != 0 ? -EXDEV : 0;
    if (walk->depth-- == walk->source_depth && walk->source != NULL) {
        jump(lookup, walk->source);
        walk->source = NULL;
    }
    if (back != NULL)
        jump(lookup, back);
    pop(lookup);
    return 0;
}

/* The link has been popped. The kernel may forbid following a link that it lets the monitor read: on a
 * nosymfollow mount, and under fs.protected_symlinks. `probed` is its answer, which may also come from beyond
 * the link. */
static int64_t check_may_follow(const struct lookup *lookup, int64_t probed, bool is_last)
{
    struct statfs system = {0};
    struct stat status = {0};
    PIN(folder);
    if ((probed != -ELOOP && probed != -EACCES) ||
        open_own(&folder, lookup->dir, reach(lookup), (struct open_how){.flags = O_PATH}) < 0)
        return 0;
    if (probed == -ELOOP)
        return AS_MONITOR(SYS_fstatfs, folder.fd, &system) == 0 && (system.f_flags & NOSYMFOLLOW) == 0
                   ? 0
                   : probed;
    return is_last && AS_MONITOR(SYS_fstat, folder.fd, &status) == 0 &&
                   (~status.st_mode & (S_ISVTX | S_IWOTH)) == 0
               ? probed
               : 0;
}

/* Puts a link's text in front of the rest. The text of a link in /proc/PID is a name of the host's. */
static int64_t splice_link(struct walk_state *walk, const char *target, size_t length, bool magic,
                           bool is_last)
{
    struct lookup *lookup = walk->lookup;
    const size_t left = strlen(walk->rest) + 1;
    if (length + left > sizeof walk->text)
        return -ENAMETOOLONG;
    const struct verdict verdict = decide(OP_FOLLOW, &(struct target){.name = lookup->name, lookup->length});
    if (verdict.decision != ALLOWED && (lookup->denied_by == NULL || lookup->masked)) {
        lookup->denied_by = verdict.rule;
        lookup->masked = (verdict.access & ACCESS_MASKED) != 0;
    }
    lookup->steady = lookup->steady && is_steady(lookup);

    char *start = walk->text + sizeof walk->text - left;
    if (start != walk->rest)
        memmove(start, walk->rest, left);
    walk->rest = memcpy(start - length, target, length);
    const int64_t probed = AS_MONITOR(SYS_faccessat2, lookup->dir, reach(lookup), F_OK, AT_EACCESS);
    pop(lookup);
    walk->depth--;
    const int64_t result = check_may_follow(lookup, probed, is_last);
    if (result < 0 || target[0] != '/')
        return result;
    if (!magic)
        return (lookup->flags & RESOLVE_NO_XDEV) != 0 && !walk->has_met_root ? -EXDEV : go_to_root(walk);
    jump(lookup, "");
    return 0;
}

/* The kernel follows a link in /proc/PID to a file, and not by its text. The process's own descriptors and
 * folders lead to those. Any other such link counts for its text alone, so it leads nowhere that a path could
 * not. */
static int64_t follow_magic_link(struct walk_state *walk, char target[NAME_SIZE], size_t length, bool is_last)
{
    struct lookup *lookup = walk->lookup;
    const enum proc_link link = proc_link_at(name_map_below_root(lookup->name), &lookup->descriptor);
    if (thread_is_confined())
        return refuse(EACCES, "it leads to what the program has open", "the link %s", lookup->name);
    if ((lookup->flags & RESOLVE_NO_MAGICLINKS) != 0)
        return -ELOOP;
    if ((lookup->flags & (SCOPED | RESOLVE_NO_XDEV)) != 0)
        return -EXDEV;
    if (link == PROC_OWN_ROOT)
        return go_to_root(walk);
    if (link == PROC_OWN_CWD || (link == PROC_OWN_DESCRIPTOR && *walk->rest != '\0')) {
        const int64_t result = anchor_at(lookup, link == PROC_OWN_CWD ? AT_FDCWD : lookup->descriptor);
        return result == -EBADF ? -ENOENT : result; /* the link was that of a descriptor of the monitor's */
    }
    length = link == PROC_OWN_EXE ? own_exe_name(target) : length;
    if (link == PROC_OWN_EXE && length == 0)
        return -ENOENT;
    if (link == PROC_OWN_DESCRIPTOR && walk->care == UP_TO_DESCRIPTORS)
        lookup->found = FOUND_DESCRIPTOR;
    else if (link == PROC_OWN_EXE && *walk->rest == '\0' && undeleted_length(target, length) < length)
        lookup->found = FOUND_OWN_EXE;
    /* The name is below the real /proc, where the sandbox can replace no component. */
    else if (link == PROC_NAMESPACE && *walk->rest == '\0' &&
             name_map_below_root(lookup->name) == lookup->name)
        lookup->found = FOUND_NAMESPACE;
    if (lookup->found != FOUND_NAME)
        return 0;
    target[length] = '\0';
    return splice_link(walk, target, strlen(name_map_unprivate(target)), true, is_last);
}

/* Follows the component that has just been appended, if it is a link. */
static int64_t follow(struct walk_state *walk, bool is_last)
{
    struct lookup *lookup = walk->lookup;
    char target[NAME_SIZE];
    int32_t unused;
    const int64_t length = AS_MONITOR(SYS_readlinkat, lookup->dir, reach(lookup), target, PATH_MAX);
    const enum proc_link link = proc_link_at(name_map_below_root(lookup->name), &unused);
    /* The source of a redirect may lie in a folder that does not exist. */
    if (length == -EINVAL ||
        (length == -ENOENT && link != PROC_OWN_DESCRIPTOR && (is_last || paths_are_virtual())))
        return 0;
    /* The name of a very deep folder cannot be read, and is not needed. */
    if (length <= 0 && (length != -ENAMETOOLONG || (link != PROC_OWN_DESCRIPTOR && link != PROC_OWN_CWD)))
        return length == 0 ? -ENOENT : length;
    if (++walk->links > LINKS_MAX || (lookup->flags & RESOLVE_NO_SYMLINKS) != 0)
        return -ELOOP;
    if (length < 0 && walk->care == ALL_LINKS && is_last)
        return length;
    return link != PROC_NONE ? follow_magic_link(walk, target, length, is_last)
                             : splice_link(walk, target, length, false, is_last);
}

/* Below a pattern, only folders are visible. The file is looked at only if that matters. */
static enum decision decide_visible(const struct lookup *lookup)
{
    struct stat status = {0};
    struct target target = {.name = lookup->name, lookup->length};
    const enum decision as_file = lookup->length == 0 ? ALLOWED : decide(OP_STAT, &target).decision;
    target.is_folder = true;
    return as_file != ALLOWED && lookup->exact && decide(OP_STAT, &target).decision == ALLOWED &&
                   AS_MONITOR(SYS_newfstatat, lookup->dir, reach(lookup), &status, AT_SYMLINK_NOFOLLOW) ==
                       0 &&
                   S_ISDIR(status.st_mode)
               ? ALLOWED
               : as_file;
}

/* The walk stops at the first hidden name, so the answer cannot depend on what is there. The report goes on
 * to the name that was asked for, since that is the one to allow. */
static int64_t deny_hidden(struct lookup *lookup, const char *rest)
{
    /* The walk may have started from a file, such as a memfd, that the program holds anyway. */
    if (lookup->base != NO_BASE && AS_MONITOR(SYS_faccessat2, lookup->dir, ".", F_OK, AT_EACCESS) == -ENOTDIR)
        return -ENOTDIR;
    for (size_t length = 0; *rest != '\0'; rest += greater(length, 1)) {
        length = component_length(rest);
        if (is_dots(rest, length) ? length == 2 : !append(lookup, rest, length))
            break;
    }
    return enforce(lookup->op, &(struct target){lookup->name, lookup->length, .blocked = true});
}

/* Replaces the name by its target if it is the source of a redirect. */
static int64_t cross(struct walk_state *walk, bool is_last)
{
    struct lookup *lookup = walk->lookup;
    const char *source = NULL;
    const char *target = name_map_target(lookup->name, lookup->length, &source);
    if (target == NULL)
        return 0;
    jump(lookup, target);
    if (is_last)
        lookup->last = last_component(target, lookup->length);
    if ((lookup->flags & SCOPED) == 0)
        return 0;
    if (name_map_source(lookup->name, lookup->length) != NULL) /* the map knows the way back */
        return 0;
    if (walk->source != NULL) /* only one other way back is kept */
        return -EXDEV;
    walk->source = source;
    walk->source_depth = walk->depth;
    return 0;
}

static int64_t descend(struct walk_state *walk, const char *component, size_t length, bool is_last)
{
    struct lookup *lookup = walk->lookup;
    const size_t reached = lookup->length - (lookup->base != NO_BASE ? lookup->base : 0);
    int64_t result = 0;
    if (reached + length + 4 > PATH_MAX || lookup->length + length + 4 > NAME_SIZE)
        result = lookup->exact ? move_anchor(lookup, reach(lookup)) : LOOK_AGAIN;
    const bool wants_folder = is_last && *walk->rest != '\0';
    if (result == 0 && wants_folder && (lookup->flags & LOOKUP_CREATE) != 0)
        result = lookup->exact ? check_searchable(lookup, false) : LOOK_AGAIN;
    if (result < 0 || !append(lookup, component, length))
        return result < 0 ? result : -ENAMETOOLONG;
    walk->depth++;
    if (paths_are_virtual() && (result = cross(walk, is_last)) == 0 && lookup->exact &&
        decide_visible(lookup) == DENIED)
        return deny_hidden(lookup, walk->rest);
    if (result == 0 && wants_folder && (lookup->flags & LOOKUP_CREATE) != 0)
        return -EISDIR;
    const bool follows = !is_last || ((lookup->flags & LOOKUP_PARENT) == 0 &&
                                      (wants_folder || (lookup->flags & LOOKUP_FOLLOW) != 0));
    return result == 0 && lookup->exact && follows ? follow(walk, is_last) : result;
}

static const char *skip_slashes(const char *text)
{
    while (*text == '/')
        text++;
    return text;
}

static int64_t step(struct walk_state *walk)
{
    struct lookup *lookup = walk->lookup;
    const char *component = walk->rest;
    const size_t length = component_length(component);
    walk->rest += length;
    const bool is_last = *skip_slashes(walk->rest) == '\0';
    const bool dots = is_dots(component, length);
    lookup->directory = !dots && *walk->rest != '\0';
    if (!dots)
        return descend(walk, component, length, is_last);
    if (is_last && (lookup->flags & LOOKUP_PARENT) != 0)
        return 0;
    /* A path of just "." makes the kernel's own check of the folder. */
    if (length == 1 && (!is_last || lookup->length == lookup->base))
        return 0;
    return !lookup->exact ? LOOK_AGAIN : length == 1 ? check_searchable(lookup, false) : climb(walk);
}

static int64_t walk_text(struct lookup *lookup, enum care care)
{
    struct walk_state walk;
    walk.lookup = lookup;
    walk.care = care;
    walk.rest = lookup->text;
    walk.links = walk.depth = walk.source_depth = 0;
    walk.has_met_root = lookup->text[0] == '/' || (lookup->flags & SCOPED) != 0;
    walk.mount = UINT64_MAX;
    walk.source = NULL;
    int64_t result = lookup->text[0] == '/' ? go_to_root(&walk) : anchor_at(lookup, lookup->start);
    while (result == 0 && (result = check_mount(&walk)) == 0 &&
           *(walk.rest = skip_slashes(walk.rest)) != '\0')
        result = step(&walk);
    if (result < 0 || !paths_are_virtual())
        return result;
    const enum decision decision = decide_visible(lookup);
    if (decision == ALLOWED || (decision == TOLERATED && lookup->op != OP_STAT))
        return 0;
    return lookup->exact ? deny_hidden(lookup, "") : LOOK_AGAIN;
}

/* Most paths are absolute, and spelt as their name is. */
static bool copy_if_plain(struct lookup *lookup, const char *text)
{
    size_t length = 0;
    for (; text[length] != '\0'; length++) {
        const char next = text[length + 1];
        if (text[length] == '/' && (next == '/' || next == '.' || next == '\0'))
            return false;
        lookup->name[length] = text[length];
    }
    lookup->name[length] = '\0';
    lookup->length = length;
    return true;
}

int64_t walk_path(struct lookup *lookup, enum care care)
{
    const char *text = lookup->text;
    lookup->exact = care != AS_WRITTEN;
    lookup->found = FOUND_NAME;
    lookup->steady = true;
    lookup->as_of = lookup->exact ? name_cache_now() : 0;
    lookup->dir = AT_FDCWD;
    lookup->directory = false;
    lookup->denied_by = NULL;
    lookup->masked = false;
    lookup->base = NO_BASE;
    if ((lookup->flags & LOOKUP_PARENT) != 0)
        lookup->last = last_component(text, strlen(text));
    if (text[0] == '\0' || (!lookup->exact && (lookup->flags & RESOLVE_NO_XDEV) != 0))
        return text[0] == '\0' ? -ENOENT : LOOK_AGAIN;
    const bool plain = text[0] == '/' && !lookup->exact && (lookup->flags & SCOPED) == 0 &&
                       !paths_are_virtual() && copy_if_plain(lookup, text);
    const int64_t result = plain ? 0 : walk_text(lookup, care);
    lookup->path = reach(lookup);
    if (lookup->length == 0)
        memcpy(lookup->name, "/", ++lookup->length + 1);
    return result;
}
