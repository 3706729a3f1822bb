#include "cli/file_rule.h"

#include "cli/path.h"
#include "cli/pattern.h"

#include <ctype.h>
#include <string.h>

/* /dev/stdout and /dev/fd/N come out as such a path, and so does a log that is linked to one. */
static bool is_descriptor(const char *real)
{
    const char *rest = path_below(real, "/proc/self/fd");
    return rest != NULL && *rest != '\0';
}

static void add_at(struct context *context, const char *path, struct path_rule rule, struct rules *rules)
{
    rule.path = path;
    APPEND(context, &rules->paths, rule);
}

bool file_rule_add_literal(struct context *context, const char *path, struct path_rule rule,
                           struct rules *rules)
{

    struct resolved resolved;
    if (!path_resolve(context, path, rules->last_real, &resolved))
        return FAIL(context, &rule.origin, "too many levels of symbolic links in %s", path);
    rules->last_real = resolved.real;
    if (path_below(resolved.real, "/proc/thread-self") != NULL)
        return FAIL(context, &rule.origin, "a rule cannot name /proc/thread-self; use /proc/self/task/*");

    for (size_t i = 0; rule.remove != 0 && i < resolved.spellings.count; i++)
        add_at(context, resolved.spellings.items[i], rule, rules);
    rule.links = resolved.links;
    if (!is_descriptor(resolved.real))
        add_at(context, resolved.real, rule, rules);
    return true;
}

/* Each of these would be a valid relative path, but hardly ever the one that was meant. */
static bool check_start(struct context *context, const char *text, const struct origin *origin)
{
    if (text[0] == '~' && text[1] != '\0' && text[1] != '/')
        return FAIL(context, origin,
                    "~USER is not supported; write the folder, or ./%s for a file of that name", text);
    if (text[0] == '$' && (isalpha((unsigned char)text[1]) || text[1] == '_'))
        return FAIL(context, origin, "a variable is written ${NAME}; write ./%s for a file of that name",
                    text);
    if (isspace((unsigned char)text[0]) || strncmp(text, "-/", 2) == 0 || strncmp(text, "\u201c", 3) == 0 ||
        strncmp(text, "\u2018", 3) == 0 || strncmp(text, "\u00a0", 2) == 0)
        return FAIL(
            context, origin,
            "the path '%s' starts with a stray space, dash or curly quote; put ./ before it if that is meant",
            text);
    return true;
}

bool file_rule_add(struct context *context, struct variables *variables, const char *text,
                   struct path_rule rule, struct rules *rules)
{
    const struct origin *origin = &rule.origin;
    struct expansion expansion;
    struct pattern pattern;
    if (!check_start(context, text, origin) ||
        !variables_expand(context, variables, text, origin, EXPAND_TILDE | EXPAND_GLOB, &expansion) ||
        !pattern_parse(context, expansion.text, origin, &pattern))
        return false;
    const char *path = path_absolute(context, origin, expansion.folder, pattern.prefix);
    rule.parts = pattern.parts;
    return path != NULL && file_rule_add_literal(context, path, rule, rules);
}

void file_rule_protect(struct context *context, const char *path, struct rules *rules)
{
    const struct path_rule rule = {.remove = ACCESS_WRITE,
                                   .origin.name = "the protection of the profile's own files"};
    struct resolved resolved;
    if (!path_resolve(context, path, NULL, &resolved) || is_descriptor(resolved.real))
        return;
    add_at(context, resolved.real, rule, rules);
    for (size_t i = 0; i < resolved.links.count; i++)
        add_at(context, resolved.links.items[i], rule, rules);
}
