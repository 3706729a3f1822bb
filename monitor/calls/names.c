/* Calls that make or remove a name. Each acts on one component in a folder that is held open, so no link or
 * rename can lead it to another place than the one that was checked. */
#include "gate/program.h"
#include "monitor/calls/handlers.h"
#include "monitor/core/task.h"
#include "monitor/paths/held_file.h"
#include "monitor/paths/name_cache.h"
#include "monitor/reports/decision.h"
#include "runtime/format.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum expectation { EXISTING, EITHER, NEW, NEW_FOLDER };

/* Finds the parent, and requires the right to write the name. What would fail anyway fails as it would, and
 * without a message: `mkdir -p` counts on EEXIST. */
static int64_t writable_name(struct held_file *name, char text[PATH_MAX], int32_t dir, uint64_t path,
                             enum expectation expected)
{
    int64_t result = program_string(text, path, PATH_MAX);
    if (result >= 0)
        result = held_parent(name, dir, text);
    if (result < 0 || held_is_dots(name))
        return result;
    struct target target = held_target(name);
    target.is_folder = expected == NEW_FOLDER;
    if (decide(OP_WRITE, &target).decision == ALLOWED)
        return expected >= NEW ? 0 : held_refuse_device_change(name, name->last);
    if (decide(OP_STAT, &(struct target){name->name, name->length, .is_folder = true}).decision == DENIED)
        return enforce(OP_WRITE, &target);
    const int64_t found =
        AS_MONITOR(SYS_faccessat2, name->pin.fd, name->last, F_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW);
    if (found == 0 && expected >= NEW)
        return -EEXIST;
    return found < 0 && (expected == EXISTING || found != -ENOENT) ? found : held_require(name, OP_WRITE);
}

static int64_t change_name(uint32_t number, int32_t dir, uint64_t path, uint64_t argument)
{
    char text[PATH_MAX];
    HELD_FILE(name);
    const int64_t result = writable_name(&name, text, dir, path,
                                         number == SYS_unlinkat  ? EXISTING
                                         : number == SYS_mkdirat ? NEW_FOLDER
                                                                 : NEW);
    return result < 0 ? result : AS_MONITOR(number, name.pin.fd, name.last, argument);
}

int64_t sys_mkdir(const struct call *call)
{
    return change_name(SYS_mkdirat, AT_FDCWD, call->arg[0], call->arg[1]);
}

int64_t sys_mkdirat(const struct call *call)
{
    return change_name(SYS_mkdirat, int_arg(call, 0), call->arg[1], call->arg[2]);
}

int64_t sys_rmdir(const struct call *call)
{
    return change_name(SYS_unlinkat, AT_FDCWD, call->arg[0], AT_REMOVEDIR);
}

int64_t sys_unlink(const struct call *call)
{
    return change_name(SYS_unlinkat, AT_FDCWD, call->arg[0], 0);
}

int64_t sys_unlinkat(const struct call *call)
{
    if ((int_arg(call, 2) & ~AT_REMOVEDIR) != 0)
        return -EINVAL;
    return change_name(SYS_unlinkat, int_arg(call, 0), call->arg[1], call->arg[2]);
}

static int64_t make_node(int32_t dir, uint64_t path, uint64_t mode)
{
    if (S_ISCHR(mode) || S_ISBLK(mode))
        return refuse(EPERM, "it would give the device a second name", "mknod of a device");
    if ((mode & S_IFMT) != 0 && !S_ISREG(mode) && !S_ISFIFO(mode) && !S_ISSOCK(mode))
        return S_ISDIR(mode) ? -EPERM : -EINVAL;
    return change_name(SYS_mknodat, dir, path, mode);
}

int64_t sys_mknod(const struct call *call)
{
    return make_node(AT_FDCWD, call->arg[0], call->arg[1]);
}

int64_t sys_mknodat(const struct call *call)
{
    return make_node(int_arg(call, 0), call->arg[1], call->arg[2]);
}

static bool is_symlink(int32_t dir, const char *path)
{
    struct stat status = {0};
    return AS_MONITOR(SYS_newfstatat, dir, path, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 &&
           S_ISLNK(status.st_mode);
}

static bool takes_no_symlink(const struct held_file *name)
{
    const struct target target = held_target(name);
    return decide(OP_SYMLINK, &target).decision != ALLOWED;
}

static int64_t check_symlink_name(const struct held_file *name)
{
    return held_is_dots(name) ? 0 : held_require(name, OP_SYMLINK);
}

/* For a call that replaces nothing, and would therefore fail anyway if the name exists. */
static int64_t check_new_symlink(const struct held_file *name)
{
    if (!takes_no_symlink(name))
        return 0;
    return AS_MONITOR(SYS_faccessat2, name->pin.fd, name->last, F_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) == 0
               ? -EEXIST
               : check_symlink_name(name);
}

static int64_t make_symlink(uint64_t target, int32_t dir, uint64_t path)
{
    char content[PATH_MAX];
    char text[PATH_MAX];
    HELD_FILE(name);
    int64_t result = program_string(content, target, sizeof content);
    if (result >= 0)
        result = result == 0 ? -ENOENT : writable_name(&name, text, dir, path, NEW);
    if (result == 0)
        result = check_new_symlink(&name);
    return result < 0 ? result : AS_MONITOR(SYS_symlinkat, content, name.pin.fd, name.last);
}

int64_t sys_symlink(const struct call *call)
{
    return make_symlink(call->arg[0], AT_FDCWD, call->arg[1]);
}

int64_t sys_symlinkat(const struct call *call)
{
    return make_symlink(call->arg[0], int_arg(call, 1), call->arg[2]);
}

/* No new name may give a file a right that it lacks. */
static int64_t check_new_name(enum operation op, const struct held_file *from, const struct held_file *to)
{
    struct target target = held_target(from);
    target.new_name = to->name;
    return held_is_dots(to) || (op == OP_RENAME && held_is_dots(from)) ? 0 : enforce(op, &target);
}

static int64_t make_link(int32_t old_dir, uint64_t old_path, int32_t dir, uint64_t path, uint32_t flags)
{
    if ((flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) != 0)
        return -EINVAL;
    char text[PATH_MAX];
    HELD_FILE(file);
    HELD_FILE(name);
    int64_t result =
        held_load(&file, old_dir, old_path,
                  (flags & AT_EMPTY_PATH) | (flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW));
    pin_hide(&file.pin);
    if (result == 0)
        result = writable_name(&name, text, dir, path, NEW);
    if (result == 0)
        result = check_new_name(OP_LINK, &file, &name);
    if (result == 0 && is_symlink(file.pin.fd, ""))
        result = check_new_symlink(&name);
    if (result < 0)
        return result;
    char source[DESCRIPTOR_PATH_SIZE];
    descriptor_path(file.pin.fd, source);
    return AS_MONITOR(SYS_linkat, AT_FDCWD, source, name.pin.fd, name.last, AT_SYMLINK_FOLLOW);
}

int64_t sys_link(const struct call *call)
{
    return make_link(AT_FDCWD, call->arg[0], AT_FDCWD, call->arg[1], 0);
}

int64_t sys_linkat(const struct call *call)
{
    return make_link(int_arg(call, 0), call->arg[1], int_arg(call, 2), call->arg[3], int_arg(call, 4));
}

/* The files below a folder that is set aside must gain no right either, since the caller may be killed there.
 */
static __attribute__((noinline)) int64_t check_aside(const struct held_file *from, const char *aside)
{
    char name[NAME_SIZE + NAME_MAX];
    format(name, sizeof name, "%.*s%s", (int32_t)(last_component(from->name, from->length) - from->name),
           from->name, aside);
    return policy_move_may_gain(policy_in_force(), from->name, name, true)
               ? refuse(EXDEV, "it would pass through a name that has other rules", "rename of %s",
                        from->name)
               : 0;
}

/* Renames to a name where no symbolic link may be. Another process could put a link in the source's place
 * after a look at it. So the source first goes to a name where the sandbox can put nothing, and is looked at
 * there. */
static int64_t move_unless_symlink(const struct held_file *from, const struct held_file *to, uint32_t flags)
{
    char aside[sizeof MOVING_PREFIX + 16];
    format(aside, sizeof aside, MOVING_PREFIX "%d", task_self()->tid);
    int64_t result = check_aside(from, aside);
    if (result == 0)
        result = AS_MONITOR(SYS_renameat, from->pin.fd, from->last, from->pin.fd, aside);
    if (result < 0)
        return result;
    const bool refused = is_symlink(from->pin.fd, aside);
    if (!refused)
        result = AS_MONITOR(SYS_renameat2, from->pin.fd, aside, to->pin.fd, to->last, flags);
    /* A file is left there after a failure, after an exchange, and if both names were links to one file. */
    AS_MONITOR(SYS_renameat, from->pin.fd, aside, from->pin.fd, from->last);
    return refused ? check_symlink_name(to) : result;
}

static int64_t move(const struct held_file *from, const struct held_file *to, uint32_t flags)
{
    const bool exchange = (flags & RENAME_EXCHANGE) != 0;
    const bool source_guarded = takes_no_symlink(from);
    const bool target_guarded = takes_no_symlink(to);
    if (!held_is_dots(from) && !held_is_dots(to)) {
        if (target_guarded && is_symlink(from->pin.fd, from->last))
            return flags & RENAME_NOREPLACE ? check_new_symlink(to) : check_symlink_name(to);
        if (source_guarded && exchange && is_symlink(to->pin.fd, to->last))
            return check_symlink_name(from);
        if (target_guarded && !source_guarded)
            return move_unless_symlink(from, to, flags);
        if (source_guarded && !target_guarded && exchange)
            return move_unless_symlink(to, from, flags);
    }
    return AS_MONITOR(SYS_renameat2, from->pin.fd, from->last, to->pin.fd, to->last, flags);
}

/* Rights were lost if the way back would gain some. An exchange has been checked both ways. */
static bool folder_lost_rights(const struct held_file *from, const struct held_file *to)
{
    struct stat status = {0};
    struct target back = held_target(to);
    back.new_name = from->name;
    return decide(OP_RENAME, &back).decision != ALLOWED &&
           (AS_MONITOR(SYS_newfstatat, to->pin.fd, to->last, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
            S_ISDIR(status.st_mode));
}

static int64_t move_name(int32_t old_dir, uint64_t old_path, int32_t dir, uint64_t path, uint32_t flags)
{
    if (flags != 0 && flags != RENAME_NOREPLACE &&
        flags != RENAME_EXCHANGE) /* RENAME_WHITEOUT makes a device */
        return -EINVAL;
    char old_text[PATH_MAX];
    char text[PATH_MAX];
    HELD_FILE(from);
    HELD_FILE(to);
    int64_t result = writable_name(&from, old_text, old_dir, old_path, EXISTING);
    if (result < 0)
        return result;
    pin_hide(&from.pin);
    result = writable_name(&to, text, dir, path, flags & RENAME_NOREPLACE ? NEW : EITHER);
    /* The kernel searches the first folder before it looks at the second path. */
    const int64_t searched = result < 0 ? AS_MONITOR(SYS_faccessat2, from.pin.fd, ".", F_OK, AT_EACCESS) : 0;
    if (searched < 0)
        return searched;
    if (result == 0)
        result = check_new_name(OP_RENAME, &from, &to);
    if (result == 0 && (flags & RENAME_EXCHANGE) != 0)
        result = check_new_name(OP_RENAME, &to, &from);
    if (result == 0)
        result = move(&from, &to, flags);
    if (result == 0)
        name_cache_renamed(folder_lost_rights(&from, &to));
    return result;
}

int64_t sys_rename(const struct call *call)
{
    return move_name(AT_FDCWD, call->arg[0], AT_FDCWD, call->arg[1], 0);
}

int64_t sys_renameat(const struct call *call)
{
    return move_name(int_arg(call, 0), call->arg[1], int_arg(call, 2), call->arg[3], 0);
}

int64_t sys_renameat2(const struct call *call)
{
    return move_name(int_arg(call, 0), call->arg[1], int_arg(call, 2), call->arg[3], int_arg(call, 4));
}
