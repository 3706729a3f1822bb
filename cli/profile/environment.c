#include "cli/profile/environment.h"

#include "cli/profile/pattern.h"
#include "policy/glob.h"

#include <string.h>

typedef LIST_OF(char *) assignment_list;

static bool assigns(const char *assignment, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(assignment, name, length) == 0 && assignment[length] == '=';
}

static bool is_kept(const string_list *patterns, const char *assignment)
{
    const size_t length = strcspn(assignment, "=");
    for (size_t i = 0; i < patterns->count; i++)
        if (glob_match_name(patterns->items[i], strlen(patterns->items[i]), assignment, length))
            return true;
    return false;
}

static bool check_name(struct context *context, const char *name, const struct origin *origin)
{
    return (*name != '\0' && strpbrk(name, "= ,") == NULL) ||
           FAIL(context, origin, "'%s' cannot name an environment variable", name);
}

static bool add_kept(struct context *context, const struct profile *profile, char *const *outer,
                     assignment_list *result)
{
    string_list patterns = {0};
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        bool has_wildcard = false;
        if (entry->kind != ENTRY_ENV_KEEP)
            continue;
        if (!check_name(context, entry->text, &entry->origin) ||
            !pattern_check_name(context, entry->text, &entry->origin, &has_wildcard))
            return false;
        APPEND(context, &patterns, entry->text);
    }
    for (; *outer != NULL; outer++)
        if (is_kept(&patterns, *outer))
            APPEND(context, result, *outer);
    return true;
}

static bool add_set(struct context *context, struct variables *variables, const struct entry *entry,
                    assignment_list *result)
{
    /* A value on the command line has been through a shell, and is meant as it is. */
    struct expansion value = {.text = entry->text};
    if (!check_name(context, entry->name, &entry->origin) ||
        (entry->origin.line != 0 &&
         !variables_expand(context, variables, entry->text, &entry->origin, 0, &value)))
        return false;
    /* An environment can hold one name twice. */
    size_t count = 0;
    for (size_t i = 0; i < result->count; i++)
        if (!assigns(result->items[i], entry->name))
            result->items[count++] = result->items[i];
    result->count = count;
    APPEND(context, result, format(context, "%s=%s", entry->name, value.text));
    return true;
}

char **environment_build(struct context *context, const struct profile *profile, struct variables *variables,
                         char *const *outer)
{
    assignment_list result = {0};
    if (!add_kept(context, profile, outer, &result))
        return NULL;
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        if (entry->kind == ENTRY_ENV_SET && !add_set(context, variables, entry, &result))
            return NULL;
    }
    APPEND(context, &result, NULL);
    return result.items;
}

const char *environment_get(char *const *environment, const char *name)
{
    for (; *environment != NULL; environment++)
        if (assigns(*environment, name))
            return *environment + strlen(name) + 1;
    return NULL;
}
