#include "cli/profile/variables.h"

#include "cli/profile/path.h"
#include "cli/profile/pattern.h"
#include "cli/profile/suggestion.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_VARIABLES 1024U
#define FROM_ENVIRONMENT "${env:"
#define OR_ELSE ":-"

struct variable {
    struct entry entry;
    struct expansion value; /* worked out once, at the first use */
    bool in_profile;
    bool expanding;
};

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static struct variable *find(const struct variables *variables, const char *name)
{
    for (size_t i = 0; i < variables->defined.count; i++)
        if (strcmp(variables->defined.items[i].entry.name, name) == 0)
            return &variables->defined.items[i];
    return NULL;
}

static bool define(struct context *context, struct variables *variables, const struct entry *entry)
{
    if (*entry->name == '\0' || entry->name[name_length(entry->name)] != '\0')
        return FAIL(context, &entry->origin, "'%s' cannot name a variable: use letters, digits and _",
                    entry->name);
    struct variable *earlier = find(variables, entry->name);
    if (earlier != NULL) {
        earlier->entry = *entry;
        return true;
    }
    if (variables->defined.count == MAX_VARIABLES)
        return FAIL(context, &entry->origin, "the profile is past the limit of %u variables", MAX_VARIABLES);
    APPEND(context, &variables->defined,
           (struct variable){.entry = *entry, .in_profile = entry->origin.line != 0});
    return true;
}

bool variables_collect(struct context *context, const struct profile *profile, struct variables *variables)
{
    *variables = (struct variables){.context = context};
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        if (entry->kind == ENTRY_VARIABLE && !define(context, variables, entry))
            return false;
    }
    return true;
}

static const char *name_hint(struct context *context, const struct variables *variables, const char *name)
{
    struct suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < variables->defined.count; i++)
        if (strcmp(variables->defined.items[i].entry.name, name) != 0)
            suggestion_offer(&suggestion, variables->defined.items[i].entry.name);
    suggestion_offer(&suggestion, "HOME");
    suggestion_offer(&suggestion, "CWD");
    return suggestion_hint(context, &suggestion);
}

bool variables_check_used(struct context *context, const struct variables *variables)
{
    for (size_t i = 0; i < variables->defined.count; i++) {
        const struct variable *variable = &variables->defined.items[i];
        const char *name = variable->entry.name;
        const bool built_in = strcmp(name, "HOME") == 0 || strcmp(name, "CWD") == 0;
        if (!variable->in_profile && !built_in && variable->value.text == NULL)
            return FAIL(context, &variable->entry.origin, "the profile has no variable '%s'%s", name,
                        name_hint(context, variables, name));
    }
    return true;
}

/* A profile's value may build on other variables. One from the command line is taken as it is. */
static bool evaluate(struct context *context, struct variables *variables, struct variable *variable)
{
    const struct entry *entry = &variable->entry;
    if (entry->origin.line == 0) {
        variable->value = (struct expansion){entry->text, entry->origin.folder};
        return true;
    }
    if (variable->expanding)
        return FAIL(context, &entry->origin, "the variable '%s' is defined by itself", entry->name);
    variable->expanding = true;
    struct expansion value = {.text = ""};
    if (!variables_expand(context, variables, entry->text, &entry->origin, EXPAND_TILDE, &value))
        return false;
    variable->value =
        (struct expansion){copy_text(variables->context, value.text, strlen(value.text)), value.folder};
    return true;
}

static bool look_up(struct context *context, struct variables *variables, const char *name,
                    const struct origin *origin, struct expansion *value)
{
    struct variable *variable = find(variables, name);
    if (variable != NULL) {
        if (variable->value.text == NULL && !evaluate(context, variables, variable))
            return false;
        *value = variable->value;
        return true;
    }
    if (strcmp(name, "HOME") == 0) {
        *value = (struct expansion){.text = home_folder()};
        return value->text != NULL || FAIL(context, origin, "the home folder is unknown; set HOME");
    }
    if (strcmp(name, "CWD") == 0) {
        *value = (struct expansion){.text = path_absolute(context, origin, NULL, "")};
        return value->text != NULL;
    }
    if (strcmp(name, "NOTIFY_SOCKET") == 0) {
        const char *socket = getenv(name);
        const bool is_unix = socket != NULL && (*socket == '/' || *socket == '@');
        *value = (struct expansion){.text = is_unix ? socket : "/run/systemd/notify"};
        return true;
    }
    return FAIL(context, origin, "unknown variable '%s' (define it under vars, or pass --set %s=VALUE)%s",
                name, name, name_hint(context, variables, name));
}

struct expander {
    struct context *context;
    struct variables *variables;
    const struct origin *origin;
    uint32_t mode;
    text_buffer text;
    const char *folder;
};

static bool insert_value(struct expander *expander, const char *name, struct expansion value)
{
    struct context *context = expander->context;
    const bool is_glob = (expander->mode & EXPAND_GLOB) != 0;
    if (expander->text.count == 0) {
        /* "${EMPTY}/" would be the root. */
        if (is_glob && *value.text == '\0')
            return FAIL(context, expander->origin, "the rule starts with the variable '%s', which is empty",
                        name);
        expander->folder = value.folder;
    }
    const char *text = is_glob ? pattern_escape(context, value.text) : value.text;
    append_text(context, &expander->text, text, strlen(text));
    return true;
}

static bool insert(struct expander *expander, const char *name)
{
    struct expansion value = {0};
    return look_up(expander->context, expander->variables, name, expander->origin, &value) &&
           insert_value(expander, name, value);
}

/* Expands the "NAME:-DEFAULT}" at the start of `text`. Returns what is left, or NULL on an error. */
static const char *insert_from_environment(struct expander *expander, const char *text)
{
    struct context *context = expander->context;
    const char *name = copy_text(context, text, name_length(text));
    const char *rest = text + strlen(name);
    const char *end = rest + strcspn(rest, "{}");
    if (*name == '\0' || strncmp(rest, OR_ELSE, strlen(OR_ELSE)) != 0 || *end != '}') {
        set_error(context, expander->origin,
                  "an environment variable is written ${env:NAME:-DEFAULT}, with no variable in DEFAULT");
        return NULL;
    }
    rest += strlen(OR_ELSE);
    struct expansion value = {.text = getenv(name)};
    const bool is_set = value.text != NULL && *value.text != '\0';
    return (is_set || variables_expand(context, expander->variables, copy_text(context, rest, end - rest),
                                       expander->origin, EXPAND_TILDE, &value)) &&
                   insert_value(expander, name, value)
               ? end + 1
               : NULL;
}

/* Returns what is left of the text, or NULL on an error. */
static const char *expand_next(struct expander *expander, const char *text)
{
    if (strncmp(text, "$${", 3) == 0) {
        append_text(expander->context, &expander->text, "${", 2);
        return text + 3;
    }
    if (strncmp(text, "${", 2) != 0) {
        const size_t plain = 1 + strcspn(text + 1, "$");
        append_text(expander->context, &expander->text, text, plain);
        return text + plain;
    }
    if (strncmp(text, FROM_ENVIRONMENT, strlen(FROM_ENVIRONMENT)) == 0)
        return insert_from_environment(expander, text + strlen(FROM_ENVIRONMENT));
    const size_t length = name_length(text + 2);
    if (length == 0 || text[2 + length] != '}') {
        set_error(expander->context, expander->origin,
                  "a variable is written ${NAME}, and a literal ${ as $${");
        return NULL;
    }
    return insert(expander, copy_text(expander->context, text + 2, length)) ? text + length + 3 : NULL;
}

static bool expand(struct context *context, struct variables *variables, const char *text,
                   const struct origin *origin, uint32_t mode, struct expansion *result)
{
    struct expander expander = {context, variables, origin, mode, .folder = origin->folder};
    append_text(context, &expander.text, "", 0);
    if ((mode & EXPAND_TILDE) != 0 && text[0] == '~' && (text[1] == '\0' || text[1] == '/')) {
        if (!insert(&expander, "HOME"))
            return false;
        text++;
    }
    while (*text != '\0') {
        text = expand_next(&expander, text);
        if (text == NULL)
            return false;
        if (expander.text.count > EXPANSION_MAX_LENGTH)
            return FAIL(context, origin, "the value is past the limit of %u bytes", EXPANSION_MAX_LENGTH);
    }
    *result = (struct expansion){expander.text.items, expander.folder};
    return true;
}

bool variables_expand(struct context *context, struct variables *variables, const char *text,
                      const struct origin *origin, uint32_t mode, struct expansion *result)
{
    struct context scratch = {0};
    const bool expanded = expand(&scratch, variables, text, origin, mode, result);
    if (expanded)
        result->text = copy_text(context, result->text, strlen(result->text));
    return scratch_finish(context, &scratch, expanded);
}
