#include "cli/supervisor/attempt.h"

#include "cli/profile/path.h"
#include "policy/advice.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FCHMODAT2 452 /* the system's headers may be too old to have this call */

/* clang-format off */
static const struct {
    int16_t call, capability;
} privileged_calls[] = {
    {SYS_setuid, CAP_SETUID}, {SYS_setreuid, CAP_SETUID}, {SYS_setresuid, CAP_SETUID},
    {SYS_setgid, CAP_SETGID}, {SYS_setregid, CAP_SETGID}, {SYS_setresgid, CAP_SETGID}, {SYS_setgroups, CAP_SETGID},
    {SYS_chown, CAP_CHOWN}, {SYS_lchown, CAP_CHOWN}, {SYS_fchown, CAP_CHOWN}, {SYS_fchownat, CAP_CHOWN},
    {SYS_chmod, CAP_FOWNER}, {SYS_fchmod, CAP_FOWNER}, {SYS_fchmodat, CAP_FOWNER}, {FCHMODAT2, CAP_FOWNER},
    {SYS_utime, CAP_FOWNER}, {SYS_utimes, CAP_FOWNER}, {SYS_futimesat, CAP_FOWNER}, {SYS_utimensat, CAP_FOWNER},
    {SYS_bind, CAP_NET_BIND_SERVICE}, {SYS_socket, CAP_NET_RAW}, {SYS_kill, CAP_KILL},
    {SYS_setpriority, CAP_SYS_NICE}, {SYS_sched_setscheduler, CAP_SYS_NICE}, {SYS_sched_setattr, CAP_SYS_NICE},
    {SYS_ioprio_set, CAP_SYS_NICE}, {SYS_setrlimit, CAP_SYS_RESOURCE}, {SYS_prlimit64, CAP_SYS_RESOURCE},
    {SYS_settimeofday, CAP_SYS_TIME}, {SYS_clock_settime, CAP_SYS_TIME}, {SYS_adjtimex, CAP_SYS_TIME},
    {SYS_clock_adjtime, CAP_SYS_TIME}, {SYS_sethostname, CAP_SYS_ADMIN}, {SYS_setdomainname, CAP_SYS_ADMIN},
    {SYS_chroot, CAP_SYS_CHROOT},
};
static const int16_t folder_calls[] = {
    SYS_mkdir, SYS_mkdirat, SYS_mknod, SYS_mknodat, SYS_symlink, SYS_symlinkat, SYS_rmdir, SYS_unlink, SYS_unlinkat,
    SYS_link, SYS_linkat, SYS_rename, SYS_renameat, SYS_renameat2,
};
/* clang-format on */

int32_t call_capability(int32_t number)
{
    for (size_t i = 0; i < COUNT_OF(privileged_calls); i++)
        if (privileged_calls[i].call == number)
            return privileged_calls[i].capability;
    return NO_CAPABILITY;
}

/* The record holds the call's paths one after the other, each with its NUL. */
static void read_paths(struct context *context, struct attempt *attempt)
{
    const struct record *record = attempt->record;
    const struct argument *arguments = syscall_row((uint32_t)record->call)->arg;
    const char *text = record->target;
    for (size_t i = 0; i < COUNT_OF(record->arg) && text < record->target + record->length; i++) {
        if (arguments[i].type != ARG_PATH)
            continue;
        const bool has_folder = i > 0 && arguments[i - 1].type == ARG_DIR_FD;
        attempt->second_path = attempt->path;
        attempt->path =
            caller_path(context, &attempt->caller, has_folder ? (int32_t)record->arg[i - 1] : AT_FDCWD, text);
        text += strlen(text) + 1;
    }
    if (record->call == SYS_fchown || record->call == SYS_fchmod)
        attempt->path = caller_path(context, &attempt->caller, (int32_t)record->arg[0], "");
    if (record->call != SYS_rename && record->call != SYS_renameat && record->call != SYS_renameat2)
        attempt->second_path = NULL;
}

static void find_access(struct attempt *attempt)
{
    const struct record *record = attempt->record;
    for (size_t i = 0; i < COUNT_OF(folder_calls); i++)
        attempt->changes_folder = attempt->changes_folder || folder_calls[i] == record->call;
    if (attempt->changes_folder || record->call == SYS_truncate)
        attempt->access = W_OK;
    if (record->call != SYS_open && record->call != SYS_openat && record->call != SYS_creat)
        return;
    const uint64_t flags =
        record->call == SYS_creat ? O_WRONLY | O_CREAT : record->arg[record->call == SYS_open ? 1 : 2];
    attempt->changes_folder = (flags & O_CREAT) != 0 && access(attempt->path, F_OK) != 0 && errno == ENOENT;
    attempt->access = ((flags & O_ACCMODE) != O_WRONLY ? R_OK : 0) |
                      ((flags & (O_ACCMODE | O_TRUNC)) != O_RDONLY ? W_OK : 0);
}

bool attempt_read(struct context *context, const struct record *record, struct attempt *attempt)
{
    *attempt = (struct attempt){.record = record};
    if (!caller_read(context, record->tid, &attempt->caller))
        return false;
    if (record->outcome == OUTCOME_RETURNED)
        read_paths(context, attempt);
    else if (!record->refusal && operation_right(record->op) != 0)
        attempt->path = record->target;
    if (attempt->path != NULL)
        find_access(attempt);
    return true;
}

int attempt_access(struct context *context, const struct attempt *attempt, uint64_t capabilities)
{
    const struct caller *caller = &attempt->caller;
    if (!attempt->changes_folder)
        return caller_access(caller, capabilities, attempt->path, attempt->access);
    const int error = caller_access(caller, capabilities, path_parent(context, attempt->path), W_OK | X_OK);
    return error != 0 || attempt->second_path == NULL
               ? error
               : caller_access(caller, capabilities, path_parent(context, attempt->second_path), W_OK | X_OK);
}

/* True if one of these arguments is an id other than -1, which changes nothing, and than `own`. */
static bool names_other_id(const struct record *record, size_t first, size_t count, uint32_t own)
{
    for (size_t i = first; i < first + count; i++)
        if ((uint32_t)record->arg[i] != UINT32_MAX && (uint32_t)record->arg[i] != own)
            return true;
    return false;
}

static size_t count_arguments(const struct record *record)
{
    size_t count = 0;
    while (count < COUNT_OF(record->arg) && syscall_row((uint32_t)record->call)->arg[count].type != ARG_NONE)
        count++;
    return count;
}

static bool is_others_file(const struct attempt *attempt)
{
    struct stat status;
    return attempt->path != NULL && lstat(attempt->path, &status) == 0 &&
           status.st_uid != attempt->caller.file_uid;
}

static bool is_others_process(struct context *context, const struct attempt *attempt)
{
    struct caller target;
    const struct caller *caller = &attempt->caller;
    return caller_read(context, (pid_t)attempt->record->arg[0], &target) &&
           caller->effective_uid != target.real_uid && caller->effective_uid != target.saved_uid &&
           caller->real_uid != target.real_uid && caller->real_uid != target.saved_uid;
}

static bool binds_low_port(const struct record *record)
{
    struct sockaddr_in address; /* an IPv6 address has its port at the same offset */
    if (record->outcome != OUTCOME_RETURNED || record->length < sizeof address)
        return false;
    memcpy(&address, record->target, sizeof address);
    return (address.sin_family == AF_INET || address.sin_family == AF_INET6) && address.sin_port != 0 &&
           ntohs(address.sin_port) < IPPORT_RESERVED;
}

/* A hard limit above the one that lzbox started with has been raised with the capability. */
static bool has_raised_limit(const struct attempt *attempt)
{
    const struct record *record = attempt->record;
    const size_t first = record->call == SYS_prlimit64;
    struct rlimit own;
    struct rlimit callers;
    return record->arg[first + 1] != 0 && getrlimit((int)record->arg[first], &own) == 0 &&
           prlimit(attempt->caller.tid, (int)record->arg[first], NULL, &callers) == 0 &&
           callers.rlim_max > own.rlim_max;
}

/* Most of these calls also have uses that need no capability. A failure with EPERM settles the question for
 * some; for a call that succeeded, only its arguments can. */
static bool is_privileged_use(struct context *context, const struct attempt *attempt, int32_t capability)
{
    const struct record *record = attempt->record;
    const bool refused = record->error == EPERM;
    const size_t owner = record->call == SYS_fchownat ? 2 : 1;
    switch (capability) {
    case CAP_SETUID:
        return refused || names_other_id(record, 0, count_arguments(record), geteuid());
    case CAP_SETGID:
        return refused || record->call == SYS_setgroups ||
               names_other_id(record, 0, count_arguments(record), getegid());
    case CAP_CHOWN:
        return record->error != EACCES &&
               (names_other_id(record, owner, 1, attempt->caller.file_uid) ||
                names_other_id(record, owner + 1, 1, attempt->caller.file_gid) || is_others_file(attempt));
    case CAP_FOWNER:
        return is_others_file(attempt);
    case CAP_NET_BIND_SERVICE:
        return binds_low_port(record);
    case CAP_NET_RAW:
        return record->arg[0] == AF_PACKET || (record->arg[0] != AF_NETLINK && record->arg[0] != AF_UNIX &&
                                               (record->arg[1] & 15) == SOCK_RAW);
    case CAP_KILL:
        return is_others_process(context, attempt);
    case CAP_SYS_NICE:
        return record->error != 0 || (record->call == SYS_setpriority && (int32_t)record->arg[2] < 0) ||
               (record->call == SYS_sched_setscheduler &&
                (record->arg[1] == SCHED_FIFO || record->arg[1] == SCHED_RR));
    case CAP_SYS_RESOURCE:
        return refused || has_raised_limit(attempt);
    default:
        return refused || (record->call != SYS_adjtimex && record->call != SYS_clock_adjtime);
    }
}

int32_t attempt_capability(struct context *context, const struct attempt *attempt)
{
    const struct record *record = attempt->record;
    const int32_t capability = call_capability(record->call);
    if (capability != NO_CAPABILITY && is_privileged_use(context, attempt, capability))
        return capability;
    /* The kernel lets only the owner remove a name from a sticky folder. */
    if (record->error == EPERM)
        return attempt->changes_folder && is_others_file(attempt) ? CAP_FOWNER : NO_CAPABILITY;
    if (attempt->path == NULL || attempt_access(context, attempt, 0) != EACCES)
        return NO_CAPABILITY;
    if (attempt_access(context, attempt, UINT64_C(1) << CAP_DAC_READ_SEARCH) != EACCES)
        return CAP_DAC_READ_SEARCH;
    return attempt_access(context, attempt, UINT64_C(1) << CAP_DAC_OVERRIDE) != EACCES ? CAP_DAC_OVERRIDE
                                                                                       : NO_CAPABILITY;
}
