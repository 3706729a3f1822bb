#include "cli/profile/file_rule.h"

#include "cli/profile/path.h"
#include "cli/profile/pattern.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_at(struct context *context, const char *path, struct path_rule rule, struct rules *rules)
{
    rule.path = path;
    APPEND(context, &rules->paths, rule);
}

static const char *keep(struct context *context, const char *text)
{
    return copy_text(context, text, strlen(text));
}

/* Rules that use one variable have the same links and parts. */
static string_list share_all(struct context *context, const string_list *texts)
{
    if (texts->count == 0)
        return (string_list){0};
    const char **items = allocate(context, texts->count * sizeof *items);
    for (size_t i = 0; i < texts->count; i++)
        items[i] = share_text(context, texts->items[i]);
    return (string_list){items, texts->count, texts->count};
}

/* Working out a rule takes many times the memory of its result. That comes from `scratch`, as does an error,
 * and only the result goes to `context`. */
static bool add_resolved(struct context *context, struct context *scratch, const char *path,
                         struct path_rule rule, struct rules *rules)
{
    struct resolved resolved;
    if (!path_resolve(scratch, path, rules->last_real, &resolved))
        return FAIL(scratch, &rule.origin, "too many levels of symbolic links in %s", path);
    rules->last_real = keep(context, resolved.real);
    if (path_below(resolved.real, "/proc/thread-self") != NULL)
        return FAIL(scratch, &rule.origin, "a rule cannot name /proc/thread-self; use /proc/self/task/*");

    for (size_t i = 0; rule.remove != 0 && i < resolved.spellings.count; i++)
        add_at(context, keep(context, resolved.spellings.items[i]), rule, rules);
    rule.links = share_all(context, &resolved.links);
    if (!path_is_descriptor(resolved.real))
        add_at(context, rules->last_real, rule, rules);
    return true;
}

bool file_rule_add_literal(struct context *context, const char *path, struct path_rule rule,
                           struct rules *rules)
{
    return add_resolved(context, context, path, rule, rules);
}

static bool starts_with_quote(const char *text)
{
    return strncmp(text, "\u201c", strlen("\u201c")) == 0 || strncmp(text, "\u2018", strlen("\u2018")) == 0;
}

/* Each form refused here is a valid path, but hardly ever the one that was meant. A deny rule with such a
 * mistake would silently protect nothing. */
static const char *likely_slip(const char *text)
{
    const size_t length = strlen(text);
    if (text[0] == '~' && text[1] != '\0' && text[1] != '/')
        return "~USER is not supported; write the folder, or put ./ before a name that starts with ~";
    if (text[0] == '$' && (isalpha((unsigned char)text[1]) || text[1] == '_'))
        return "a variable is written ${NAME}; put ./ before a name that starts with $";
    if (isspace((unsigned char)text[0]) || strncmp(text, "-/", 2) == 0 || starts_with_quote(text))
        return "it starts with a stray space, dash or curly quote; put ./ before it if that is meant";
    if (strpbrk(text, "\r\n") != NULL)
        return "it holds a line break; write a list, or ? to match one";
    if (length > 1 && isblank((unsigned char)text[length - 1]) && text[length - 2] != '\\')
        return "it ends with a space; put / after it if that is meant";
    return NULL;
}

static bool add_written(struct context *context, struct context *scratch, struct variables *variables,
                        const char *text, struct path_rule rule, struct rules *rules)
{
    const struct origin *origin = &rule.origin;
    struct expansion expansion;
    struct pattern pattern;
    const char *slip = likely_slip(text);
    if (slip != NULL)
        return FAIL(scratch, origin, "doubtful path '%s': %s", text, slip);
    if (!variables_expand(scratch, variables, text, origin, EXPAND_TILDE | EXPAND_GLOB, &expansion) ||
        !pattern_parse(scratch, expansion.text, origin, &pattern))
        return false;
    const char *path = path_absolute(scratch, origin, expansion.folder, pattern.prefix);
    rule.parts = share_all(context, &pattern.parts);
    return path != NULL && add_resolved(context, scratch, path, rule, rules);
}

bool file_rule_add(struct context *context, struct variables *variables, const char *text,
                   struct path_rule rule, struct rules *rules)
{
    struct context scratch = {0};
    return scratch_finish(context, &scratch, add_written(context, &scratch, variables, text, rule, rules));
}

void file_rule_protect(struct context *context, const char *path, const char *reason, struct rules *rules)
{
    const struct path_rule rule = {.remove = ACCESS_WRITE, .origin.name = reason, .guard = true};
    struct resolved resolved;
    if (!path_resolve(context, path, NULL, &resolved) || path_is_descriptor(resolved.real))
        return;
    add_at(context, resolved.real, rule, rules);
    for (size_t i = 0; i < resolved.links.count; i++)
        add_at(context, resolved.links.items[i], rule, rules);
    /* A folder on the way may be missing or empty, and a link in its place would lead around the rule. */
    for (const char *folder = resolved.real; strcmp(folder = path_parent(context, folder), "/") != 0;)
        add_at(context, folder, (struct path_rule){.grant_here = MARK_WRITE_ROOT, .guard = true}, rules);
}

/* How many components at the end of a real path do not exist. */
static uint32_t count_missing(const char *path)
{
    char prefix[PATH_MAX];
    uint32_t missing = 0;
    for (size_t length = 0; path[length] != '\0';) {
        length += 1 + strcspn(path + length + 1, "/");
        if (missing > 0 || (snprintf(prefix, sizeof prefix, "%.*s", (int)length, path) < PATH_MAX &&
                            access(prefix, F_OK) != 0 && errno == ENOENT))
            missing++;
    }
    return missing;
}

void file_rule_mark_parents(struct context *context, struct rules *rules)
{
    for (size_t i = 0, count = rules->paths.count; i < count; i++) {
        const struct path_rule rule = rules->paths.items[i];
        struct stat status;
        const bool has_pattern = rule.parts.count > 0;
        if ((rule.grant & ACCESS_WRITE) == 0 || path_below(rule.path, "/proc") != NULL ||
            path_below(rule.path, "/dev") != NULL ||
            (!has_pattern && stat(rule.path, &status) == 0 && S_ISDIR(status.st_mode)))
            continue;
        const char *folder = has_pattern ? rule.path : path_parent(context, rule.path);
        add_at(context, folder,
               (struct path_rule){
                   .grant_here = ACCESS_FILL, .missing = count_missing(folder), .subject = rule.subject},
               rules);
    }
}

void file_rule_show_ways(struct context *context, struct rules *rules)
{
    static const char *const to_descriptors[] = {"/dev/stdin", "/dev/stdout",    "/dev/stderr",
                                                 "/dev/fd",    "/proc/self/exe", "/proc/thread-self"};
    const struct path_rule link = {.grant_here = MARK_VISIBLE};
    for (size_t i = 0, count = rules->paths.count; i < count; i++) {
        const struct path_rule rule = rules->paths.items[i];
        for (size_t j = 0; rule.remove == 0 && j < rule.links.count; j++)
            add_at(context, rule.links.items[j], link, rules);
    }
    for (size_t i = 0; i < sizeof to_descriptors / sizeof *to_descriptors; i++)
        add_at(context, to_descriptors[i], link, rules);
    add_at(context, "/proc/self/fd", (struct path_rule){.grant = MARK_VISIBLE}, rules);
}
