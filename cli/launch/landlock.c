/* Turns the rules into a Landlock ruleset. The ruleset must allow all that the monitor allows, or a program
 * would fail with no message. So wherever Landlock cannot say what a rule says, it gets more. */
#include "cli/launch/landlock.h"

#include "cli/base/old_kernel.h"
#include "cli/profile/path.h"
#include "runtime/page.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The headers of Linux 6.1 lack these constants, and the two structures after them. */
#define FS_TRUNCATE (UINT64_C(1) << 14)
#define NET_BIND_TCP (UINT64_C(1) << 0)
#define NET_CONNECT_TCP (UINT64_C(1) << 1)
#define SCOPE_SIGNAL (UINT64_C(1) << 1)
#define RULE_NET_PORT 2

struct ruleset_attributes {
    uint64_t files, network, scoped; /* the rights that the ruleset denies unless a rule allows them */
};

struct port_attributes {
    uint64_t allowed, port;
};

/* Two rights are left unhandled. EXECUTE: the monitor reads programs and maps them itself. IOCTL_DEV: a
 * device that may be opened may be controlled. Every write rule gets all the others, because Landlock refuses
 * a rename to a folder with more rights than the old one. */
#define FS_READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define FS_WRITE_FILE (LANDLOCK_ACCESS_FS_WRITE_FILE | FS_TRUNCATE)
#define FS_ALL                                                                                               \
    (FS_READ | FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |              \
     LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |              \
     LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |           \
     LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REFER)

/* Landlock takes one system call per port. Past this many, the monitor alone checks them. */
#define MAX_PORTS 2048U

#define RECENT_RULES 16
#define QUEUE_FOLDER "/dev/mqueue"

struct ruleset {
    struct context *context;
    int fd;
    struct ruleset_attributes handled;
    /* The latest rules that were added. Rules tend to share folders, and one that these cover needs no call.
     */
    struct {
        const char *folder;
        uint64_t rights;
    } recent[RECENT_RULES];
    size_t added;
};

uint32_t landlock_abi(void)
{
    const long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    const char *forced = getenv("LZBOX_FORCE_LANDLOCK_ABI");
    const uint64_t usual = old_kernel_forced() ? LANDLOCK_ABI_REFER : UINT32_MAX;
    const uint64_t most = forced != NULL && *forced != '\0' ? strtoul(forced, NULL, 10) : usual;
    return abi > 0 ? (uint32_t)lesser((uint64_t)abi, most) : 0;
}

static uint64_t port_right(uint32_t op)
{
    return op == NET_BIND ? NET_BIND_TCP : NET_CONNECT_TCP;
}

/* Returns the right for `op` if Landlock is to check its ports, and else 0. */
static uint64_t handled_for(const struct rules *rules, enum net_op op)
{
    size_t ports = 0;
    for (size_t i = 0; i < rules_endpoint_count(rules); i++) {
        const struct policy_address *address = &rules_endpoint(rules, i)->address;
        if (address->op == op && address->kind == NET_TCP)
            ports += address->high_port - address->low_port + 1U;
    }
    return (rules->any & (1U << op)) != 0 || ports > MAX_PORTS ? 0 : port_right(op);
}

static uint64_t handled_network(const struct rules *rules)
{
    /* These families allow stream sockets such as SCTP's, which some kernels' Landlock takes for TCP. */
    if ((rules->families & (UINT64_C(1) << AF_INET | UINT64_C(1) << AF_INET6)) != 0)
        return 0;
    return handled_for(rules, NET_BIND) | handled_for(rules, NET_CONNECT);
}

bool landlock_restricts_network(const struct rules *rules)
{
    return handled_network(rules) != 0;
}

static bool allow_port(const struct ruleset *ruleset, uint64_t right, uint32_t port)
{
    const struct port_attributes attributes = {right, port};
    return syscall(SYS_landlock_add_rule, ruleset->fd, RULE_NET_PORT, &attributes, 0) == 0 ||
           FAIL(ruleset->context, NULL, "Landlock refuses a rule for port %u: %s", port, strerror(errno));
}

static bool allow_ports(const struct ruleset *ruleset, const struct rules *rules)
{
    for (size_t i = 0; i < rules_endpoint_count(rules); i++) {
        const struct policy_address *address = &rules_endpoint(rules, i)->address;
        const uint64_t right = port_right(address->op) & ruleset->handled.network;
        if (address->kind != NET_TCP || right == 0)
            continue;
        for (uint32_t port = address->low_port; port <= address->high_port; port++)
            if (!allow_port(ruleset, right, port))
                return false;
    }
    /* Port 0 asks for any free port. Landlock lets connect and listen take such a port anyway. */
    return (ruleset->handled.network & NET_BIND_TCP) == 0 || allow_port(ruleset, NET_BIND_TCP, 0);
}

static bool allow_descriptor(const struct ruleset *ruleset, int fd, uint64_t rights, const char *name)
{
    const struct landlock_path_beneath_attr attributes = {rights & ruleset->handled.files, fd};
    /* EBADFD means a pipe, a socket or a memfd, which Landlock never restricts. */
    return attributes.allowed_access == 0 ||
           syscall(SYS_landlock_add_rule, ruleset->fd, LANDLOCK_RULE_PATH_BENEATH, &attributes, 0) == 0 ||
           errno == EBADFD ||
           FAIL(ruleset->context, NULL, "Landlock refuses a rule for %s: %s", name, strerror(errno));
}

static bool is_covered(const struct ruleset *ruleset, const char *path, uint64_t rights)
{
    for (size_t i = 0; i < lesser(ruleset->added, RECENT_RULES); i++)
        if ((rights & ~ruleset->recent[i].rights) == 0 && path_below(path, ruleset->recent[i].folder) != NULL)
            return true;
    return false;
}

/* A Landlock rule binds to an inode, so one on a file would be lost when the file is replaced. */
static bool allow_nearest_folder(struct ruleset *ruleset, const char *path, uint64_t rights)
{
    if (path_below(path, "/proc") != NULL)
        path = "/proc";
    if (is_covered(ruleset, path, rights))
        return true;
    int fd = -1;
    while ((fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0) {
        if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || strcmp(path, "/") == 0)
            return FAIL(ruleset->context, NULL, "cannot open %s for Landlock: %s", path, strerror(errno));
        path = path_existing_parent(ruleset->context, path);
    }
    const bool allowed = allow_descriptor(ruleset, fd, rights, path);
    close(fd);
    const size_t slot = ruleset->added++ % RECENT_RULES;
    ruleset->recent[slot].folder = path;
    ruleset->recent[slot].rights = rights;
    return allowed;
}

static uint64_t file_rights(uint32_t rights)
{
    if ((rights & ACCESS_WRITE) != 0)
        return FS_ALL;
    return ((rights & ACCESS_READ) != 0 ? FS_READ : 0) |
           ((rights & ACCESS_LIST) != 0 ? LANDLOCK_ACCESS_FS_READ_DIR : 0) |
           ((rights & RIGHT_BIND) != 0 ? LANDLOCK_ACCESS_FS_MAKE_SOCK : 0);
}

/* mq_open works on a mount of the kernel's own, which lies below no folder. So only a rule on the root of
 * that file system counts for it, and that root can be named only where it is mounted. */
static bool allow_queues(const struct ruleset *ruleset, const struct path_rule *rule)
{
    if (rule->parts.count > 0 || path_below(QUEUE_FOLDER, rule->path) == NULL)
        return true;
    const int fd = open(QUEUE_FOLDER, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return true;
    const bool allowed = allow_descriptor(ruleset, fd, file_rights(rule->grant), QUEUE_FOLDER);
    close(fd);
    return allowed;
}

static bool allow_paths(struct ruleset *ruleset, const struct rules *rules)
{
    for (size_t i = 0; i < rules->paths.count; i++) {
        const struct path_rule *rule = &rules->paths.items[i];
        const uint64_t rights = file_rights(rule->grant | rule->grant_here);
        if (rights != 0 &&
            !(allow_nearest_folder(ruleset, rule->path, rights) && allow_queues(ruleset, rule)))
            return false;
    }
    const bool binds_anywhere = (rules->any & (1U << NET_BIND)) != 0;
    return allow_nearest_folder(ruleset, "/proc", FS_READ) &&
           (!binds_anywhere || allow_nearest_folder(ruleset, "/", LANDLOCK_ACCESS_FS_MAKE_SOCK));
}

/* The program may open /dev/stdout and /dev/fd/N again, with the mode that it already holds. */
static bool allow_inherited(const struct ruleset *ruleset, const inherited_list *inherited)
{
    for (size_t i = 0; i < inherited->count; i++) {
        const struct inherited_file *file = &inherited->items[i];
        const uint64_t read =
            file->type == S_IFDIR ? LANDLOCK_ACCESS_FS_READ_DIR : LANDLOCK_ACCESS_FS_READ_FILE;
        const uint64_t rights = (file->readable ? read : 0) | (file->writable ? FS_WRITE_FILE : 0);
        if (file->path != NULL && !allow_descriptor(ruleset, file->fd, rights, file->path))
            return false;
    }
    return true;
}

/* Where all may be written, checking opens could only deny what lies below no folder, as message queues do.
 * The other rights stay, because a ruleset must handle something to keep outside processes from inspection.
 */
static uint64_t handled_files(const struct rules *rules, uint32_t abi)
{
    for (size_t i = 0; i < rules->paths.count; i++) {
        const struct path_rule *rule = &rules->paths.items[i];
        if ((rule->grant & ACCESS_WRITE) != 0 && rule->parts.count == 0 && strcmp(rule->path, "/") == 0)
            return FS_ALL & ~(FS_READ | FS_WRITE_FILE);
    }
    return abi >= LANDLOCK_ABI_TRUNCATE ? FS_ALL : FS_ALL & ~FS_TRUNCATE;
}

static bool restrict_self(const struct ruleset *ruleset)
{
    return syscall(SYS_landlock_restrict_self, ruleset->fd, 0) == 0 ||
           FAIL(ruleset->context, NULL, "cannot enforce Landlock: landlock_restrict_self: %s",
                strerror(errno));
}

bool landlock_enforce(struct context *context, const struct profile *profile, const struct rules *rules,
                      const inherited_list *inherited)
{
    const uint32_t abi = landlock_abi();
    const bool second_wall = profile->landlock && abi >= LANDLOCK_ABI_REFER;
    struct ruleset ruleset = {
        .context = context,
        .handled = {second_wall ? handled_files(rules, abi) : 0,
                    second_wall && abi >= LANDLOCK_ABI_NETWORK ? handled_network(rules) : 0,
                    !profile->signal_outside && abi >= LANDLOCK_ABI_SCOPE ? SCOPE_SIGNAL : 0},
    };
    if (!second_wall && ruleset.handled.scoped == 0)
        return true;
    ruleset.fd = (int)syscall(SYS_landlock_create_ruleset, &ruleset.handled, sizeof ruleset.handled, 0);
    if (ruleset.fd < 0)
        return FAIL(context, NULL, "cannot enforce Landlock: landlock_create_ruleset: %s", strerror(errno));
    const bool filled =
        !second_wall || (allow_paths(&ruleset, rules) && allow_inherited(&ruleset, inherited) &&
                         allow_ports(&ruleset, rules));
    const bool enforced = filled && restrict_self(&ruleset);
    close(ruleset.fd);
    return enforced;
}
