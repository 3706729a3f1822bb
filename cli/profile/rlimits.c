#include "cli/profile/rlimits.h"

#include "abi/descriptor_room.h"
#include "runtime/page.h"
#include "runtime/string.h"

#include <ctype.h>
#include <stdlib.h>

#define MAX_DIGITS 18

static const struct resource {
    const char *key;
    uint32_t number;
    bool is_size;
} resources[] = {
    {"open_files", RLIMIT_NOFILE, false}, {"memory", RLIMIT_AS, true},
    {"processes", RLIMIT_NPROC, false},   {"cpu_seconds", RLIMIT_CPU, false},
    {"file_size", RLIMIT_FSIZE, true},    {"data", RLIMIT_DATA, true},
};

bool rlimits_parse(const char *text, bool is_size, uint64_t *value)
{
    static const char units[] = "KMGT";
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS)
        return false;
    *value = strtoull(text, NULL, 10);
    if (text[digits] == '\0')
        return true;
    const char *unit = strchr(units, toupper((uint8_t)text[digits]));
    if (!is_size || unit == NULL || text[digits + 1] != '\0')
        return false;
    const uint32_t shift = 10 * (uint32_t)(unit - units + 1);
    const bool fits = *value <= (uint64_t)INT64_MAX >> shift;
    *value <<= shift;
    return fits;
}

bool rlimits_add(struct context *context, const struct entry *entry, struct rlimits *rlimits)
{
    for (const struct resource *resource = resources; resource < resources + COUNT_OF(resources);
         resource++) {
        if (strcmp(resource->key, entry->name) != 0)
            continue;
        rlimits->of[resource->number].rule = origin_text(context, &entry->origin);
        return rlimits_parse(entry->text, resource->is_size, &rlimits->of[resource->number].value) ||
               FAIL(context, &entry->origin, "limits.%s takes %s, not '%s'", entry->name,
                    resource->is_size ? "a size such as 4096, 64K, 512M or 2G" : "a whole number",
                    entry->text);
    }
    return FAIL(context, &entry->origin, "unknown limit '%s'", entry->name);
}

/* Puts the monitor's room above the program's hard limit if the kernel allows that, and else takes it from
 * the top of that limit. */
static bool limit_descriptors(const struct rlimits *rlimits)
{
    struct rlimit real;
    if (getrlimit(RLIMIT_NOFILE, &real) != 0)
        return false;
    struct rlimit shown = real;
    if (rlimits->of[RLIMIT_NOFILE].rule != NULL)
        shown.rlim_cur = shown.rlim_max = lesser(real.rlim_max, rlimits->of[RLIMIT_NOFILE].value);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){shown.rlim_cur, descriptor_limit_real(shown.rlim_max)}) ==
        0)
        return true;
    real.rlim_cur = lesser(shown.rlim_cur, descriptor_limit_shown(real.rlim_max));
    return setrlimit(RLIMIT_NOFILE, &real) == 0;
}

const char *rlimits_key(uint32_t number)
{
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (resources[i].number == number)
            return resources[i].key;
    return NULL;
}

bool rlimits_enforce(const struct rlimits *rlimits)
{
    for (uint32_t resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        if (rlimits->of[resource].rule == NULL || resource == RLIMIT_NOFILE)
            continue;
        if (getrlimit(resource, &limit) != 0)
            return false;
        limit.rlim_cur = limit.rlim_max = lesser(limit.rlim_max, rlimits->of[resource].value);
        if (setrlimit(resource, &limit) != 0)
            return false;
    }
    return limit_descriptors(rlimits);
}
