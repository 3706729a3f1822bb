/* bench-kernel-only [--read PATH | --write PATH | --exec PATH | --bind PORT]... -- PROGRAM [ARG...]
 *
 * The yardstick: what the kernel alone charges for confinement, with Landlock for files, ports and signals
 * and a seccomp filter that decides by number. It is for measuring, and is not a complete sandbox. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Debian 12's headers stop at Landlock ABI 2, so what came later is spelled out here. */
enum {
    ABI_REFER = 2,
    ABI_TRUNCATE = 3,
    ABI_NETWORK = 4,
    ABI_SCOPES = 6,

    RULE_NET_PORT = 2,
    ACCESS_TRUNCATE = 1 << 14,
    ACCESS_BIND = 1 << 0,
    ACCESS_CONNECT = 1 << 1,
    SCOPE_SIGNAL = 1 << 1,

    ACCESS_READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    ACCESS_OF_ABI_1 = LANDLOCK_ACCESS_FS_REFER - 1,
    ACCESS_OF_FILES = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_WRITE_FILE |
                      LANDLOCK_ACCESS_FS_READ_FILE | ACCESS_TRUNCATE,
};

struct rights {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
};

struct port_rule {
    uint64_t access;
    uint64_t port;
};

struct ruleset {
    struct rights handled;
    int descriptor;
};

static struct ruleset create_ruleset(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (abi < 0)
        err(1, "this kernel has no Landlock");

    struct rights handled = {.files = ACCESS_OF_ABI_1};
    if (abi >= ABI_REFER)
        handled.files |= LANDLOCK_ACCESS_FS_REFER;
    if (abi >= ABI_TRUNCATE)
        handled.files |= ACCESS_TRUNCATE;
    if (abi >= ABI_NETWORK)
        handled.network = ACCESS_BIND | ACCESS_CONNECT;
    if (abi >= ABI_SCOPES)
        handled.scopes = SCOPE_SIGNAL;

    long descriptor = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (descriptor < 0)
        err(1, "landlock_create_ruleset");
    return (struct ruleset){handled, (int)descriptor};
}

static void allow_path(const struct ruleset *ruleset, const char *path, uint64_t access)
{
    struct stat status;
    int object = open(path, O_PATH | O_CLOEXEC);
    if (object < 0 || fstat(object, &status) != 0)
        err(1, "%s", path);
    if (!S_ISDIR(status.st_mode))
        access &= ACCESS_OF_FILES;

    const struct landlock_path_beneath_attr rule = {access & ruleset->handled.files, object};
    if (syscall(SYS_landlock_add_rule, ruleset->descriptor, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0)
        err(1, "cannot allow %s", path);
    close(object);
}

static void allow_port(const struct ruleset *ruleset, const char *port)
{
    const struct port_rule rule = {ACCESS_BIND, strtoul(port, NULL, 10)};
    if (ruleset->handled.network &&
        syscall(SYS_landlock_add_rule, ruleset->descriptor, RULE_NET_PORT, &rule, 0) != 0)
        err(1, "cannot allow port %s", port);
}

static void add_rule(const struct ruleset *ruleset, const char *option, const char *value)
{
    if (strcmp(option, "--read") == 0)
        allow_path(ruleset, value, ACCESS_READ);
    else if (strcmp(option, "--exec") == 0)
        allow_path(ruleset, value, ACCESS_READ | LANDLOCK_ACCESS_FS_EXECUTE);
    else if (strcmp(option, "--write") == 0)
        allow_path(ruleset, value, ~LANDLOCK_ACCESS_FS_EXECUTE);
    else if (strcmp(option, "--bind") == 0)
        allow_port(ruleset, value);
    else
        errx(2, "unknown option %s", option);
}

/* Which calls are listed does not change the cost: the kernel caches "allowed" for all other numbers. */
static void install_filter(void)
{
    static const int refused[] = {
        SCMP_SYS(ptrace),
        SCMP_SYS(process_vm_readv),
        SCMP_SYS(process_vm_writev),
        SCMP_SYS(perf_event_open),
        SCMP_SYS(bpf),
        SCMP_SYS(io_uring_setup),
        SCMP_SYS(userfaultfd),
        SCMP_SYS(mount),
        SCMP_SYS(chroot),
        SCMP_SYS(unshare),
        SCMP_SYS(setns),
        SCMP_SYS(keyctl),
    };
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        errx(1, "cannot start a seccomp filter");
    for (size_t i = 0; i < sizeof refused / sizeof refused[0]; i++)
        if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), refused[i], 0) != 0)
            errx(1, "cannot refuse system call %d", refused[i]);
    if (seccomp_load(filter) != 0)
        errx(1, "cannot install the seccomp filter");
    seccomp_release(filter);
}

int main(int argc, char **argv)
{
    const struct ruleset ruleset = create_ruleset();
    int next = 1;
    for (; next + 1 < argc && strcmp(argv[next], "--") != 0; next += 2)
        add_rule(&ruleset, argv[next], argv[next + 1]);
    if (next + 1 >= argc)
        errx(2, "usage: bench-kernel-only [RULE...] -- PROGRAM [ARG...]");

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_landlock_restrict_self, ruleset.descriptor, 0) != 0)
        err(1, "cannot enter the Landlock domain");
    install_filter();

    char **command = argv + next + 1;
    execvp(command[0], command);
    err(127, "%s", command[0]);
}
