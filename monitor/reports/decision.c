/* Asks policy_decide, and turns its verdict into a report and an error. */
#include "monitor/reports/decision.h"

#include "abi/settings.h"
#include "gate/call.h"
#include "monitor/core/procfs.h"
#include "monitor/core/task.h"
#include "monitor/reports/report.h"
#include "runtime/format.h"
#include "runtime/string.h"
#include "sigstack/sigstack.h"

#include <errno.h>
#include <linux/sched.h>

const struct domain *calling_domain(void)
{
    const uint32_t number = thread_self()->domain;
    return number != 0 ? &settings.domains->domains[number - 1] : NULL;
}

bool has_own_rules(enum operation op)
{
    return calling_domain() != NULL && (calling_domain()->own_operations >> op & 1) != 0;
}

const struct policy *policy_requested(void)
{
    const struct domain *domain = calling_domain();
    return domain != NULL && domain->policy != 0
               ? (const struct policy *)((uint64_t)settings.domains + domain->policy)
               : settings.requested;
}

/* Rules spell the process's own entry as /proc/self. Any other name is left as it is. */
static struct target as_in_rules(enum operation op, struct target target, char spelling[NAME_SIZE])
{
    const char *rest = op != OP_SYSCALL && target.name != NULL ? own_proc_entry(target.name) : NULL;
    if (rest != NULL) {
        target.length = format(spelling, NAME_SIZE, "/proc/self%.*s",
                               (int32_t)(target.name + target.length - rest), rest);
        target.name = spelling;
    }
    return target;
}

/* The first question about two names is the call's own. Later ones are about the way back. */
static void note_paths(struct checked_paths *paths, enum operation op, const struct target *target)
{
    if (target->name == NULL || op == OP_SYSCALL || op == OP_FOLLOW || op == OP_SYMLINK ||
        paths->name[1][0] != '\0')
        return;
    format(paths->name[0], NAME_SIZE, "%.*s", (int32_t)greater(target->length, 1),
           target->length != 0 ? target->name : "/");
    if (op == OP_LINK || op == OP_RENAME)
        format(paths->name[1], NAME_SIZE, "%s", target->new_name);
}

/* Under --permissive the enforced policy allows all but what protects lzbox itself, and the profile only says
 * what to report. A link or a name that blocks the way is the profile's doing. */
struct verdict decide(enum operation op, const struct target *target)
{
    if (task_self()->paths != NULL)
        note_paths(task_self()->paths, op, target);
    char spelling[NAME_SIZE];
    struct target spelt = as_in_rules(op, *target, spelling);
    const struct verdict requested = policy_decide(policy_requested(), op, &spelt);
    if (settings.enforced == settings.requested)
        return requested;
    spelt.blocked = false;
    const struct verdict enforced = policy_decide(settings.enforced, op, &spelt);
    return enforced.decision == ALLOWED && requested.decision == DENIED
               ? (struct verdict){TOLERATED, enforced.access, requested.rule}
               : enforced;
}

const struct policy *policy_in_force(void)
{
    return settings.enforced == settings.requested ? policy_requested() : settings.enforced;
}

uint32_t access_of(const char *name, size_t length, bool from_descriptor)
{
    return decide(OP_READ, &(struct target){name, length, .from_descriptor = from_descriptor}).access;
}

bool is_fixed_name(const char *name, size_t length)
{
    const struct verdict verdict = decide(OP_READ, &(struct target){.name = name, length});
    return verdict.decision == ALLOWED && (verdict.access & (ACCESS_MOVABLE | ACCESS_ALIASED)) == 0;
}

static _Noreturn void end_by_sigsys(void)
{
    const struct action by_default = {0};
    const uint64_t sigsys = SIGNAL_BIT(SIGSYS);
    AS_MONITOR(SYS_rt_sigaction, SIGSYS, &by_default, NULL, sizeof sigsys);
    AS_MONITOR(SYS_rt_sigprocmask, SIG_UNBLOCK, &sigsys, NULL, sizeof sigsys);
    AS_MONITOR(SYS_tkill, AS_MONITOR(SYS_gettid), SIGSYS);
    monitor_tampered("SIGSYS did not end it");
}

/* Only EACCES and EPERM count as violations: any other error makes a program try another way. */
static int64_t conclude(struct verdict verdict, struct question question, int32_t error)
{
    const enum record_outcome outcome = verdict.decision == TOLERATED ? OUTCOME_PERMITTED
                                        : settings.kill && (error == EACCES || error == EPERM)
                                            ? OUTCOME_KILLED
                                            : OUTCOME_DENIED;
    struct record record = {outcome, verdict.decision == REFUSED, (verdict.access & ACCESS_QUIET) != 0,
                            .op = question.op,
                            .length = (uint32_t)lesser(question.length, sizeof record.target - 1)};
    memcpy(record.target, question.target, record.length);
    format(record.rule, sizeof record.rule, "%s", verdict.rule != NULL ? verdict.rule : "");
    record.own_rules = !record.refusal && has_own_rules(question.op);
    const struct domain *domain = calling_domain();
    if (domain != NULL)
        memcpy(record.domain, domain->name, sizeof record.domain);
    report_record(&record);
    task_self()->denied = outcome != OUTCOME_PERMITTED;
    if (outcome == OUTCOME_KILLED)
        end_by_sigsys();
    return outcome == OUTCOME_PERMITTED ? 0 : -error;
}

int64_t refuse(int32_t error, const char *why, const char *what, ...)
{
    char text[LINE_SIZE];
    va_list values;
    va_start(values, what);
    const size_t length = format_list(text, sizeof text, what, values);
    va_end(values);
    return conclude((struct verdict){REFUSED, .rule = why},
                    (struct question){.target = text, .length = length}, error);
}

/* Writes the address as a rule would name it. Returns the length. */
static size_t describe(const struct net_target *target, char *text, size_t size)
{
    static const uint8_t mapped_prefix[12] = {[10] = 0xff, [11] = 0xff};
    const uint8_t *bytes = target->address;
    if (target->kind == NET_FAMILY || target->kind == NET_PING || target->kind == NET_ROUTES)
        return format(text, size, "family:%s", policy_family_name(target->family));
    if (target->kind == NET_UNIX || target->kind == NET_ABSTRACT) {
        const size_t start = format(text, size, "unix:%s", target->kind == NET_UNIX ? "" : "@");
        const size_t count = lesser(target->name_length, size - start);
        memcpy(text + start, target->name, count);
        return start + count;
    }
    size_t length = format(text, size, "%s:", target->kind == NET_TCP ? "tcp" : "udp");
    if (target->name_length > 0)
        return length + format(text + length, size - length, "%s:%u", target->name, target->port);
    if (memcmp(bytes, mapped_prefix, sizeof mapped_prefix) == 0)
        return length + format(text + length, size - length, "%u.%u.%u.%u:%u", bytes[12], bytes[13],
                               bytes[14], bytes[15], target->port);
    size_t first = 0;
    while (first < 16 && bytes[first] == 0 && bytes[first + 1] == 0)
        first += 2;
    length += format(text + length, size - length, "%s", first > 0 ? "[::" : "[");
    for (size_t i = first; i < 16; i += 2)
        length +=
            format(text + length, size - length, "%s%x", i > first ? ":" : "", bytes[i] << 8 | bytes[i + 1]);
    return length + format(text + length, size - length, "]:%u", target->port);
}

static int64_t report(enum operation op, const struct target *target, struct verdict verdict)
{
    char text[NAME_SIZE];
    struct target spelt = as_in_rules(op, *target, text);
    if (op != OP_SYSCALL && spelt.name != NULL &&
        policy_seen_name(settings.requested, spelt.name, text, sizeof text) == text)
        spelt.length = strlen(spelt.name = text);
    struct question question = {op, spelt.name, op == OP_SYSCALL ? strlen(spelt.name) : spelt.length};
    if (target->address != NULL)
        question = (struct question){op, text, describe(target->address, text, sizeof text)};
    if (verdict.decision == TOLERATED && target->from_descriptor)
        question.length = undeleted_length(question.target, question.length);
    /* LeakSanitizer's tracer first lists the threads of its parent, and a rule for that would not help it. */
    if (verdict.decision == DENIED && op == OP_LIST && strncmp(target->name, "/proc/", 6) == 0 &&
        (task_self()->birth.flags & CLONE_UNTRACED) != 0)
        verdict = (struct verdict){REFUSED, .rule = ADVICE_PTRACE};
    if (verdict.decision != REFUSED)
        return conclude(verdict, question, op == OP_SYSCALL ? EPERM : EACCES);
    /* EXDEV makes `mv` copy instead, and the rules then apply to each file. */
    if (op == OP_LINK || op == OP_RENAME)
        return refuse(EXDEV, verdict.rule, "%s of %s to %s", operation_name(op), spelt.name, spelt.new_name);
    return refuse(EACCES, verdict.rule, "%s %.*s", operation_name(op), (int32_t)question.length,
                  question.target);
}

int64_t enforce(enum operation op, const struct target *target)
{
    const struct verdict verdict = decide(op, target);
    return verdict.decision == ALLOWED ? 0 : report(op, target, verdict);
}
