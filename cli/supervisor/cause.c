#include "cli/supervisor/cause.h"

#include "cli/launch/capabilities.h"
#include "cli/profile/path.h"
#include "cli/supervisor/attempt.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MQUEUE_MAGIC 0x19800202 /* which no header offers */
#define BIT(number) (UINT64_C(1) << (number))

/* The error with which each limit shows. For ENOMEM and EAGAIN only calls with that flag count. */
static const struct limit_error {
    uint32_t resource;
    int32_t error;
    uint32_t flag;
} limit_errors[] = {
    {RLIMIT_NOFILE, EMFILE, 0},
    {RLIMIT_DATA, ENOMEM, RETURNS_ADDRESS},
    {RLIMIT_AS, ENOMEM, RETURNS_ADDRESS},
    {RLIMIT_NPROC, EAGAIN, STARTS_TASK},
    {RLIMIT_FSIZE, EFBIG, 0},
};

uint64_t cause_errors(const struct restrictions *restrictions)
{
    const bool drops = (restrictions->held & ~restrictions->kept) != 0;
    uint64_t errors = (drops || restrictions->landlock ? BIT(EACCES) : 0) |
                      (drops || restrictions->signal_scope ? BIT(EPERM) : 0);
    for (size_t i = 0; i < COUNT_OF(limit_errors); i++)
        if (restrictions->rlimits.of[limit_errors[i].resource].rule != NULL)
            errors |= BIT(limit_errors[i].error);
    return errors;
}

void cause_privileged_calls(uint64_t calls[SYSCALL_LIMIT / 64])
{
    for (int32_t number = 0; number < SYSCALL_LIMIT; number++)
        if (call_capability(number) != NO_CAPABILITY)
            calls[number / 64] |= BIT(number % 64);
}

static bool blame_limit(struct context *context, const struct restrictions *restrictions,
                        const struct record *record, struct denial *denial)
{
    const uint32_t flags = syscall_row((uint32_t)record->call)->flags;
    for (const struct limit_error *row = limit_errors; row < limit_errors + COUNT_OF(limit_errors); row++) {
        const char *rule = restrictions->rlimits.of[row->resource].rule;
        if (rule == NULL || record->error != row->error || (flags & row->flag) != row->flag)
            continue;
        const char *reason = format(context, "limits.%s at %s", rlimits_key(row->resource), rule);
        denial->reason = denial->rule == NULL ? format(context, "the process has reached %s", reason)
                                              : format(context, "%s, or %s", denial->reason, reason);
        denial->rule = rule;
    }
    return denial->rule != NULL;
}

/* A process that root started loses its capabilities when it changes its user, with or without lzbox. */
static bool blame_capability(struct context *context, const struct restrictions *restrictions,
                             const struct attempt *attempt, struct denial *denial)
{
    const int32_t needed = attempt_capability(context, attempt);
    if (needed == NO_CAPABILITY || (restrictions->held & ~restrictions->kept & BIT(needed)) == 0 ||
        attempt->caller.effective_uid != geteuid())
        return false;
    denial->capability = capability_name((uint32_t)needed);
    denial->option = format(context, "--capability %s", denial->capability);
    denial->reason = format(context, "it needs the capability %s; add it to capabilities or pass %s",
                            denial->capability, denial->option);
    return true;
}

static bool allows_queues(const struct path_rule *rule)
{
    struct statfs system;
    return (rule->grant & ACCESS_WRITE) != 0 && rule->parts.count == 0 &&
           path_below("/dev/mqueue", rule->path) != NULL &&
           (strcmp(rule->path, "/") == 0 ||
            (statfs("/dev/mqueue", &system) == 0 && system.f_type == MQUEUE_MAGIC));
}

/* The system's folders are most of a usual profile and are not replaced, so a start spares itself looking. */
void cause_note_folders(struct context *context, const struct rules *rules, struct restrictions *restrictions)
{
    static const char *const lasting[] = {"/usr", "/etc", "/proc", "/sys", "/dev"};
    for (size_t i = 0; restrictions->landlock && i < rules->paths.count; i++) {
        const struct path_rule *rule = &rules->paths.items[i];
        restrictions->allows_queues |= allows_queues(rule);
        bool skipped = rule->grant == 0;
        for (size_t j = 0; j < COUNT_OF(lasting) && !skipped; j++)
            skipped = path_below(rule->path, lasting[j]) != NULL;
        struct stat status;
        if (!skipped && stat(rule->path, &status) == 0 && S_ISDIR(status.st_mode))
            APPEND(context, &restrictions->folders,
                   (struct rule_folder){rule->path, status.st_dev, status.st_ino});
    }
}

static bool is_replaced(const struct rule_folder *folder)
{
    struct stat status;
    return stat(folder->path, &status) != 0 || status.st_dev != folder->device ||
           status.st_ino != folder->inode;
}

/* A Landlock rule is tied to the folder that had the name at the start, and gives no right on that name
 * itself. */
static bool loses_rule(const struct restrictions *restrictions, const struct attempt *attempt,
                       const char *path)
{
    for (size_t i = 0; path != NULL && i < restrictions->folders.count; i++) {
        const struct rule_folder *folder = &restrictions->folders.items[i];
        const char *rest = path_below(path, folder->path);
        if (rest != NULL && ((*rest == '\0' && attempt->changes_folder) || is_replaced(folder)))
            return true;
    }
    return false;
}

/* The monitor has allowed the call, so if the file's permissions allow it too, Landlock is what is left. */
static bool landlock_stopped_path(struct context *context, const struct restrictions *restrictions,
                                  const struct attempt *attempt)
{
    return attempt->path != NULL && attempt->access != 0 &&
           (loses_rule(restrictions, attempt, attempt->path) ||
            loses_rule(restrictions, attempt, attempt->second_path)) &&
           attempt_access(context, attempt, attempt->caller.capabilities) == 0;
}

static bool blame_landlock(struct context *context, const struct restrictions *restrictions,
                           const struct attempt *attempt, struct denial *denial)
{
    const struct record *record = attempt->record;
    denial->rule = "Landlock";
    if (record->error == EPERM && restrictions->signal_scope && record->call == SYS_kill)
        denial->reason = "the process is outside the sandbox; put 'signal_outside: true' in the profile";
    else if (record->error != EACCES || !restrictions->landlock)
        return false;
    else if (record->call == SYS_mq_open && !restrictions->allows_queues)
        denial->reason =
            "Landlock allows a message queue only if /dev/mqueue is mounted and a rule covers it; add "
            "one, or put 'landlock: false' in the profile";
    else if (landlock_stopped_path(context, restrictions, attempt))
        denial->reason = "Landlock does not let a folder that a rule names be removed or replaced; name its "
                         "parent instead, or put 'landlock: false' in the profile";
    return denial->reason != NULL;
}

static const char *describe(struct context *context, const struct attempt *attempt, bool with_object)
{
    const struct syscall_row *row = syscall_row((uint32_t)attempt->record->call);
    if (with_object && attempt->path != NULL)
        return format(context, "%s %s", row->name, attempt->path);
    if (with_object && attempt->record->call == SYS_kill)
        return format(context, "kill of process %d", (int32_t)attempt->record->arg[0]);
    return row->name;
}

bool cause_find(struct context *context, const struct restrictions *restrictions, const struct record *record,
                struct denial *denial)
{
    struct attempt attempt;
    *denial = (struct denial){record, OUTCOME_DENIED, .other = true};
    if (!attempt_read(context, record, &attempt))
        return false;
    const bool limit = blame_limit(context, restrictions, record, denial);
    const bool forbidden = record->error == EACCES || record->error == EPERM;
    if (!limit && !(forbidden && (blame_capability(context, restrictions, &attempt, denial) ||
                                  blame_landlock(context, restrictions, &attempt, denial))))
        return false;
    denial->question.target = describe(context, &attempt, !limit);
    denial->question.length = strlen(denial->question.target);
    return true;
}

uint64_t cause_capability_used(struct context *context, const struct restrictions *restrictions,
                               const struct record *record)
{
    struct attempt attempt;
    if (restrictions->held == 0 || !attempt_read(context, record, &attempt))
        return 0;
    const int32_t needed = attempt_capability(context, &attempt);
    if (needed == NO_CAPABILITY)
        return 0;
    /* A change of user has just taken the capabilities away with which it was made. */
    return BIT(needed) & (needed == CAP_SETUID ? restrictions->held : attempt.caller.capabilities);
}
