/* Tries three names for the socket in turn: the program's text; the host's name, where the two differ because
 * of a redirect; and a name under /proc, which is always safe, but means nothing to a peer. */
#include "monitor/calls/unix_bind.h"

#include "gate/side_thread.h"
#include "monitor/calls/socket.h"
#include "runtime/format.h"
#include "runtime/page.h"
#include "runtime/string.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/un.h>

#define NOT_THIS_NAME (-EAGAIN) /* also what side_thread_run gives without a thread; bind never does */

struct attempt {
    int32_t socket, folder; /* both are pinned; the folder may be AT_FDCWD */
    struct sockaddr_un address;
};

static bool set_name(struct attempt *attempt, const char *name)
{
    const size_t length = strlen(name);
    attempt->address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(attempt->address.sun_path, name, lesser(length, sizeof attempt->address.sun_path));
    return length <= sizeof attempt->address.sun_path;
}

static int64_t bind_now(const struct attempt *attempt)
{
    return AS_MONITOR(SYS_bind, attempt->socket, &attempt->address, sizeof attempt->address);
}

/* True if, just now, the kernel's walk of the name ends in the held folder. */
static bool leads_to_folder(const struct attempt *attempt)
{
    char parent[sizeof attempt->address.sun_path + 1];
    struct stat named = {0};
    struct stat held = {0};
    size_t length =
        format(parent, sizeof parent, "%.*s", (int32_t)sizeof parent - 1, attempt->address.sun_path);
    while (length > 0 && parent[--length] != '/')
        parent[length] = '\0';
    return AS_MONITOR(SYS_newfstatat, AT_FDCWD, parent, &named, AT_EMPTY_PATH) == 0 &&
           AS_MONITOR(SYS_newfstatat, attempt->folder, "", &held, AT_EMPTY_PATH) == 0 &&
           named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

/* Runs in the side thread. There the program can neither add a rule to the ruleset, nor change the working
 * folder. */
static int64_t bind_beneath(const void *argument)
{
    const struct attempt *attempt = argument;
    const struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_MAKE_SOCK};
    struct landlock_path_beneath_attr rule = {LANDLOCK_ACCESS_FS_MAKE_SOCK, attempt->folder};
    for (int32_t fd = 0; fd < 4; fd++) /* the table may be full */
        if (fd != attempt->socket && fd != attempt->folder)
            AS_MONITOR(SYS_close, fd);
    if (attempt->folder == AT_FDCWD)
        rule.parent_fd = (int32_t)AS_MONITOR(SYS_open, ".", O_PATH);
    const int64_t ruleset = AS_MONITOR(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0 || AS_MONITOR(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0 ||
        AS_MONITOR(SYS_landlock_restrict_self, ruleset, 0) < 0 || !leads_to_folder(attempt))
        return NOT_THIS_NAME;
    return bind_now(attempt);
}

/* True if the sandbox can replace no folder on the way to the file. */
static bool has_fixed_way(const struct held_file *file)
{
    for (size_t i = 1; i < file->length; i++)
        if (file->name[i] == '/' && (access_of(file->name, i, false) & (ACCESS_WRITE | ACCESS_ALIASED)) != 0)
            return false;
    return true;
}

/* Landlock would let the socket land in any folder beneath the held one. A link that the program can swap
 * makes that easy, so then the rules must let it write all of those. */
static bool may_land_beneath(const struct held_file *file)
{
    char folder[NAME_SIZE];
    size_t length = format(folder, sizeof folder, "%s", file->name);
    while (length > 1 && folder[--length] != '/')
        continue;
    folder[length] = '\0';
    return (access_of(folder, length, false) & ACCESS_WRITE) != 0 &&
           !policy_move_may_plant(policy_in_force(), NEVER_EXISTS, folder);
}

/* True if the text is the end of the file's name, and so leads through no link and no "..". */
static bool is_direct(const struct held_file *file, const char *text)
{
    const char *end = file->name + file->length;
    if (text[0] == '/')
        return strcmp(text, file->name) == 0;
    text += strncmp(text, "./", 2) == 0 ? 2 : 0;
    return strlen(text) < file->length && strcmp(end - strlen(text), text) == 0 &&
           *(end - strlen(text) - 1) == '/';
}

static int64_t try_name(struct attempt *attempt, const struct held_file *file, const char *name)
{
    const size_t last = strlen(file->last);
    const size_t start = strlen(name) - last;
    /* A redirect may have replaced the last component. */
    if (strlen(name) < last || strcmp(name + start, file->last) != 0 ||
        (start > 0 && name[start - 1] != '/') || !set_name(attempt, name))
        return NOT_THIS_NAME;
    if (start == 0 ? attempt->folder == AT_FDCWD : strcmp(name, file->name) == 0 && has_fixed_way(file))
        return bind_now(attempt);
    return is_direct(file, name) || may_land_beneath(file) ? side_thread_run(bind_beneath, attempt)
                                                           : NOT_THIS_NAME;
}

int64_t unix_bind_path(int32_t socket, const struct held_file *file, const char *text)
{
    struct attempt attempt = {.socket = socket, .folder = file->pin.fd};
    if (!paths_are_virtual() && any_address_passes(OP_BIND) && policy_writes_everywhere(policy_in_force()) &&
        set_name(&attempt, text))
        return bind_now(&attempt);
    int64_t result = try_name(&attempt, file, text);
    if (result == NOT_THIS_NAME && strcmp(text, file->name) != 0)
        result = try_name(&attempt, file, file->name);
    if (result != NOT_THIS_NAME)
        return result;
    char held[DESCRIPTOR_PATH_SIZE];
    char name[sizeof held + sizeof attempt.address];
    descriptor_path(file->pin.fd, held);
    format(name, sizeof name, "%s/%s", held, file->last);
    return set_name(&attempt, name) ? bind_now(&attempt) : -ENAMETOOLONG;
}
