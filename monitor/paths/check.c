#include "monitor/paths/check.h"

#include "abi/settings.h"
#include "monitor/paths/lookup.h"
#include "monitor/reports/report.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <errno.h>

/* Rules spell the process's own entry as /proc/self. Returns `name` itself if it is not below that. */
static const char *rule_spelling(const char *name, size_t *length, char spelling[NAME_SIZE])
{
    const char *rest = own_proc_entry(name);
    if (rest == NULL)
        return name;
    *length = format(spelling, NAME_SIZE, "/proc/self%.*s", (int32_t)(name + *length - rest), rest);
    return spelling;
}

struct path_verdict check_name(const char *name, size_t length)
{
    char spelling[NAME_SIZE];
    name = rule_spelling(name, &length, spelling);
    return policy_path(settings.enforced, name, length);
}

size_t undeleted_length(const char *name, size_t length)
{
    static const char mark[] = " (deleted)";
    const size_t size = sizeof mark - 1;
    return length > size + 1 && memcmp(name + length - size, mark, size) == 0 ? length - size : length;
}

struct path_verdict check_descriptor_name(const char *name, size_t length)
{
    if (name[0] != '/')
        return check_name("/", 1);
    struct path_verdict verdict = check_name(name, length);
    const size_t shorter = undeleted_length(name, length);
    if (shorter < length && name[shorter - 1] != '/') {
        /* The mark may be the kernel's or a part of the name, so both readings must allow it. */
        const struct path_verdict other = check_name(name, shorter);
        verdict.access = (verdict.access & other.access) | (other.access & ACCESS_ALIASED);
        verdict.denied_by = verdict.denied_by != NULL ? verdict.denied_by : other.denied_by;
    }
    return verdict;
}

enum sight check_sight(const char *name, size_t length)
{
    char spelling[NAME_SIZE];
    name = rule_spelling(name, &length, spelling);
    return policy_sight(settings.requested, name, length);
}

int64_t deny_name(enum operation op, const char *name, const char *link_rule)
{
    char spelling[NAME_SIZE];
    size_t length = strlen(name);
    if (name[0] != '/')
        return report_refused(EACCES, "%s %s: the descriptor is not open for that", operation_name(op), name);
    name = rule_spelling(name, &length, spelling);
    const char *rule = policy_path_denier(settings.enforced, name, length, operation_right(op));
    if (rule == NULL)
        rule =
            policy_path_denier(settings.enforced, name, undeleted_length(name, length), operation_right(op));
    return report_denied((struct question){op, name, length}, rule != NULL ? rule : link_rule);
}

bool would_deny(enum operation op, const char *name)
{
    if (!settings.permissive || name[0] != '/')
        return false;
    char spelling[NAME_SIZE];
    size_t length = undeleted_length(name, strlen(name));
    name = rule_spelling(name, &length, spelling);
    return (policy_path(settings.requested, name, length).access & operation_right(op)) == 0;
}

void report_would_deny(enum operation op, const char *name)
{
    if (!would_deny(op, name))
        return;
    char spelling[NAME_SIZE];
    size_t length = undeleted_length(name, strlen(name));
    name = rule_spelling(name, &length, spelling);
    report_against_profile((struct question){op, name, length},
                           policy_path_denier(settings.requested, name, length, operation_right(op)));
}
