#include "cli/profile/pattern.h"

#include "policy/layout.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_character(const char *text)
{
    return text + (text[0] == '\\' && text[1] != '\0' ? 2 : 1);
}

/* Returns the closing bracket, or NULL. */
static const char *class_end(const char *open)
{
    const char *at = open + 1;
    at += *at == '!' || *at == '^';
    for (const char *first = at; *at != '\0'; at = skip_character(at))
        if (*at == ']' && at != first)
            return at;
    return NULL;
}

static bool starts_alternatives(const char *text)
{
    const char *close = *text == '{' ? strchr(text, '}') : NULL;
    return close != NULL && memchr(text, ',', (size_t)(close - text)) != NULL;
}

/* Syntax that other globs have is refused, not taken literally: a deny written in it would match nothing. */
static const char *name_problem(const char *name, bool *has_wildcard)
{
    for (const char *at = name; *at != '\0'; at = skip_character(at)) {
        if (at[0] == '\\' && at[1] == '\0')
            return "a backslash has nothing to escape";
        if (at[0] == '*' && at[1] == '*')
            return "** must be a whole component, as in **/*.key";
        if (starts_alternatives(at))
            return "{a,b} is not supported; write one rule for each, or \\{ for a brace";
        *has_wildcard = *has_wildcard || *at == '*' || *at == '?' || *at == '[';
        if (*at != '[')
            continue;
        const char *end = class_end(at);
        if (end == NULL)
            return "a [ is not closed; write \\[ for a bracket";
        if (end[-1] == ':' && memmem(at + 1, (size_t)(end - at), "[:", 2) != NULL)
            return "classes such as [:digit:] are not supported; write a range such as [0-9]";
        at = end;
    }
    return NULL;
}

bool pattern_check_name(struct context *context, const char *name, const struct origin *origin,
                        bool *has_wildcard)
{
    *has_wildcard = false;
    const char *problem = name_problem(name, has_wildcard);
    return problem == NULL || FAIL(context, origin, "bad pattern '%s': %s", name, problem);
}

static void append_unescaped(struct context *context, text_buffer *buffer, const char *text)
{
    while (*text != '\0') {
        text += *text == '\\';
        const size_t length = (size_t)(strchrnul(text + 1, '\\') - text);
        append_text(context, buffer, text, length);
        text += length;
    }
}

static bool add_component(struct context *context, const char *name, const struct origin *origin,
                          text_buffer *prefix, string_list *parts)
{
    bool has_wildcard = true;
    if (strcmp(name, "**") != 0 && !pattern_check_name(context, name, origin, &has_wildcard))
        return false;
    if (!has_wildcard && parts->count == 0) {
        append_unescaped(context, prefix, name);
        append_text(context, prefix, "/", 1);
        return true;
    }
    if (strcmp(name, "..") == 0)
        return FAIL(context, origin, "bad pattern: '..' cannot follow a wildcard");
    if (*name == '\0' || strcmp(name, ".") == 0)
        return true;
    if (parts->count == GLOB_MAX_PARTS)
        return FAIL(context, origin,
                    "the pattern is past the limit of %u components from its first wildcard on",
                    GLOB_MAX_PARTS);
    APPEND(context, parts, name);
    return true;
}

/* A byte past ASCII gets no backslash, since it may be part of a character. */
const char *pattern_decode(struct context *context, const char *text)
{
    char *const result = allocate(context, strlen(text) + 1);
    for (char *out = result; *text != '\0';) {
        const bool is_code =
            text[0] == '\\' && text[1] == 'x' && isxdigit((uint8_t)text[2]) && isxdigit((uint8_t)text[3]);
        const uint8_t byte = is_code ? (uint8_t)strtoul((char[]){text[2], text[3], '\0'}, NULL, 16) : 0;
        const char *next = byte != 0 ? text + 4 : skip_character(text);
        while (byte == 0 && text < next)
            *out++ = *text++;
        if (byte != 0 && byte < 0x80)
            *out++ = '\\';
        if (byte != 0)
            *out++ = (char)byte;
        text = next;
    }
    return result;
}

bool pattern_parse(struct context *context, const char *text, const struct origin *origin,
                   struct pattern *pattern)
{
    text = pattern_decode(context, text);
    if (*text == '\0')
        return FAIL(context, origin, "the path is empty");
    if (strlen(text) >= PATH_MAX)
        return FAIL(context, origin, "the path is past the limit of %d bytes", PATH_MAX - 1);
    *pattern = (struct pattern){0};
    text_buffer prefix = {0};
    append_text(context, &prefix, "/", strncmp(text, "**", 2) == 0 ? 1 : 0);
    for (char *rest = copy_text(context, text, strlen(text)); rest != NULL;)
        if (!add_component(context, strsep(&rest, "/"), origin, &prefix, &pattern->parts))
            return false;
    pattern->prefix = prefix.items;
    return true;
}

const char *pattern_escape(struct context *context, const char *text)
{
    text_buffer escaped = {0};
    append_text(context, &escaped, "", 0);
    for (; *text != '\0'; text++) {
        if (strchr("*?[]\\{", *text) != NULL)
            append_text(context, &escaped, "\\", 1);
        append_text(context, &escaped, text, 1);
    }
    return escaped.items;
}
