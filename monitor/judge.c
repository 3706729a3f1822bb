#include "monitor/judge.h"

#include "monitor/place.h"
#include "monitor/report.h"
#include "monitor/settings.h"
#include "runtime/format.h"
#include "runtime/string.h"

/* Rules spell the process's own entry as /proc/self. Returns `name` itself if it is not below that. */
static const char *rule_spelling(const char *name, size_t *length, char spelling[NAME_SIZE])
{
    const char *rest = own_proc_entry(name);
    if (rest == NULL)
        return name;
    *length = format(spelling, NAME_SIZE, "/proc/self%.*s", (int32_t)(name + *length - rest), rest);
    return spelling;
}

struct path_verdict judge_name(const char *name, size_t length)
{
    char spelling[NAME_SIZE];
    name = rule_spelling(name, &length, spelling);
    return policy_path(settings.policy, name, length);
}

size_t undeleted_length(const char *name, size_t length)
{
    static const char mark[] = " (deleted)";
    const size_t size = sizeof mark - 1;
    return length > size + 1 && memcmp(name + length - size, mark, size) == 0 ? length - size : length;
}

struct path_verdict judge_descriptor_name(const char *name, size_t length)
{
    if (name[0] != '/')
        return judge_name("/", 1);
    struct path_verdict verdict = judge_name(name, length);
    const size_t shorter = undeleted_length(name, length);
    if (shorter < length && name[shorter - 1] != '/') {
        /* The mark may be the kernel's or a part of the name, so both readings must allow it. */
        const struct path_verdict other = judge_name(name, shorter);
        verdict.access = (verdict.access & other.access) | (other.access & ACCESS_ALIASED);
        verdict.denied_by = verdict.denied_by != NULL ? verdict.denied_by : other.denied_by;
    }
    return verdict;
}

int64_t deny_name(uint32_t needed, const char *name, const char *denied_by)
{
    char spelling[NAME_SIZE];
    size_t length = strlen(name);
    const char *key = needed == ACCESS_WRITE ? "write" : needed == ACCESS_EXEC ? "exec" : "read";
    return report_denied("files", key, rule_spelling(name, &length, spelling), denied_by);
}
