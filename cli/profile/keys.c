#include "cli/profile/keys.h"

#include "cli/profile/rlimits.h"
#include "cli/profile/suggestion.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HEAP_USUAL (UINT64_C(16) << 20)
#define HEAP_LEAST (UINT64_C(256) << 10)
#define HEAP_MOST (UINT64_C(4) << 30)

enum key_type {
    KEY_SECTION,
    KEY_STRINGS,
    KEY_PAIRS,
    KEY_FLAG,
    KEY_LIMIT,
    KEY_VIOLATION,
    KEY_VERSION,
    KEY_INCLUDE,
    KEY_DOMAINS,
    KEY_OF_DOMAIN, /* add_domain reads it */
};

struct key {
    const char *name;
    enum key_type type;
    enum entry_kind entry;  /* KEY_STRINGS, KEY_PAIRS */
    size_t flag;            /* KEY_FLAG: an offset into struct profile */
    const struct key *keys; /* KEY_SECTION */
};

static const struct key file_keys[] = {
    {"read", KEY_STRINGS, .entry = ENTRY_READ},
    {"write", KEY_STRINGS, .entry = ENTRY_WRITE},
    {"exec", KEY_STRINGS, .entry = ENTRY_EXEC},
    {"list", KEY_STRINGS, .entry = ENTRY_LIST},
    {"deny", KEY_STRINGS, .entry = ENTRY_DENY},
    {"readonly", KEY_STRINGS, .entry = ENTRY_READONLY},
    {"mask", KEY_STRINGS, .entry = ENTRY_MASK},
    {"quiet", KEY_STRINGS, .entry = ENTRY_QUIET},
    {"private", KEY_STRINGS, .entry = ENTRY_PRIVATE},
    {"redirect", KEY_PAIRS, .entry = ENTRY_REDIRECT},
    {"hide_metadata", KEY_FLAG, .flag = offsetof(struct profile, hide_metadata)},
    {0},
};

static const struct key network_keys[] = {
    {"bind", KEY_STRINGS, .entry = ENTRY_BIND},
    {"connect", KEY_STRINGS, .entry = ENTRY_CONNECT},
    {0},
};

static const struct key env_keys[] = {
    {"keep", KEY_STRINGS, .entry = ENTRY_ENV_KEEP},
    {"set", KEY_PAIRS, .entry = ENTRY_ENV_SET},
    {0},
};

static const struct key call_keys[] = {
    {"allow", KEY_STRINGS, .entry = ENTRY_CALL_ALLOW},
    {"deny", KEY_STRINGS, .entry = ENTRY_CALL_DENY},
    {0},
};

static const struct key limit_keys[] = {
    {"open_files", .type = KEY_LIMIT},
    {"memory", .type = KEY_LIMIT},
    {"processes", .type = KEY_LIMIT},
    {"cpu_seconds", .type = KEY_LIMIT},
    {"file_size", .type = KEY_LIMIT},
    {"data", .type = KEY_LIMIT},
    {0},
};

static const struct key expect_keys[] = {
    {"allow", KEY_STRINGS, .entry = ENTRY_EXPECT_ALLOW},
    {"deny", KEY_STRINGS, .entry = ENTRY_EXPECT_DENY},
    {0},
};

/* The other keys under `files` change what a path means, which is the same in the whole process. */
static const struct key domain_file_keys[] = {
    {"read", KEY_STRINGS, .entry = ENTRY_READ},         {"write", KEY_STRINGS, .entry = ENTRY_WRITE},
    {"list", KEY_STRINGS, .entry = ENTRY_LIST},         {"deny", KEY_STRINGS, .entry = ENTRY_DENY},
    {"readonly", KEY_STRINGS, .entry = ENTRY_READONLY}, {"mask", KEY_STRINGS, .entry = ENTRY_MASK},
    {"quiet", KEY_STRINGS, .entry = ENTRY_QUIET},       {0},
};

static const struct key domain_keys[] = {
    {"library", .type = KEY_OF_DOMAIN},
    {"secrets", .type = KEY_OF_DOMAIN},
    {"confined", .type = KEY_OF_DOMAIN},
    {"heap", .type = KEY_OF_DOMAIN},
    {"time_limit", .type = KEY_OF_DOMAIN},
    {"files", KEY_SECTION, .keys = domain_file_keys},
    {"network", KEY_SECTION, .keys = network_keys},
    {"syscalls", KEY_SECTION, .keys = call_keys},
    {0},
};

static const struct key top_keys[] = {
    {"version", .type = KEY_VERSION},
    {"include", .type = KEY_INCLUDE},
    {"vars", KEY_PAIRS, .entry = ENTRY_VARIABLE},
    {"files", KEY_SECTION, .keys = file_keys},
    {"network", KEY_SECTION, .keys = network_keys},
    {"env", KEY_SECTION, .keys = env_keys},
    {"capabilities", KEY_STRINGS, .entry = ENTRY_CAPABILITY},
    {"signal_outside", KEY_FLAG, .flag = offsetof(struct profile, signal_outside)},
    {"landlock", KEY_FLAG, .flag = offsetof(struct profile, landlock)},
    {"syscalls", KEY_SECTION, .keys = call_keys},
    {"limits", KEY_SECTION, .keys = limit_keys},
    {"jit", KEY_FLAG, .flag = offsetof(struct profile, jit)},
    {"on_violation", .type = KEY_VIOLATION},
    {"domains", .type = KEY_DOMAINS},
    {"expect", KEY_SECTION, .keys = expect_keys},
    {0},
};

static bool wrong_type(struct context *context, const char *name, const struct value *value,
                       const char *wanted)
{
    static const char *const kinds[] = {
        [VALUE_EMPTY] = "an empty value", [VALUE_LIST] = "a list", [VALUE_MAPPING] = "a mapping"};
    const char *found = value->kind == VALUE_TEXT ? format(context, "'%s'", value->text) : kinds[value->kind];
    return FAIL(context, &value->origin, "%s takes %s, not %s", name, wanted, found);
}

static bool is_bare_tilde(const struct value *value)
{
    return value->kind == VALUE_EMPTY && strcmp(value->text, "~") == 0;
}

static bool add_string(struct context *context, const char *name, const struct value *value,
                       struct entry entry, entry_list *entries)
{
    if (is_bare_tilde(value))
        return FAIL(context, &value->origin, "a bare ~ is null in YAML; write \"~\" for the home folder");
    if (value->kind == VALUE_EMPTY && entry.name != NULL)
        return FAIL(context, &value->origin, "'%s' has no value; write \"\" for an empty value", entry.name);
    if (value->kind != VALUE_TEXT)
        return wrong_type(context, name, value, "strings");
    entry.text = value->text;
    entry.origin = value->origin;
    APPEND(context, entries, entry);
    return true;
}

static bool add_item(struct context *context, const char *name, const struct value *value,
                     enum entry_kind kind, entry_list *entries)
{
    if (value->plain && (strstr(value->text, ", ") != NULL || strstr(value->text, ",/") != NULL))
        return FAIL(context, &value->origin,
                    "put brackets around a list, or quotes around a name with a comma");
    return add_string(context, name, value, (struct entry){.kind = kind}, entries);
}

static bool add_strings(struct context *context, const char *name, const struct value *value,
                        enum entry_kind kind, entry_list *entries)
{
    if (value->kind == VALUE_EMPTY && !is_bare_tilde(value))
        return true;
    if (value->kind != VALUE_LIST)
        return add_item(context, name, value, kind, entries);
    for (size_t i = 0; i < value->children.count; i++)
        if (!add_item(context, name, value->children.items[i], kind, entries))
            return false;
    return true;
}

static bool check_mapping(struct context *context, const char *name, const struct value *value)
{
    return value->kind == VALUE_MAPPING || value->kind == VALUE_EMPTY ||
           (value->kind == VALUE_LIST && value->children.count == 0) ||
           wrong_type(context, name, value, "a mapping (name: value)");
}

static bool add_pairs(struct context *context, const char *name, const struct value *value,
                      enum entry_kind kind, entry_list *entries)
{
    if (!check_mapping(context, name, value))
        return false;
    for (size_t i = 0; i < value->children.count; i += 2) {
        const struct entry entry = {.kind = kind, .name = value->children.items[i]->text};
        if (!add_string(context, name, value->children.items[i + 1], entry, entries))
            return false;
    }
    return true;
}

static bool set_flag(struct context *context, const char *name, const struct value *value, bool *flag)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        if (strcasecmp(value->text, words[i]) == 0) {
            *flag = i % 2 == 1;
            return true;
        }
    }
    return wrong_type(context, name, value, "true or false");
}

static const struct key *find_key(const struct key *keys, const char *name)
{
    while (keys->name != NULL && strcmp(keys->name, name) != 0)
        keys++;
    return keys->name != NULL ? keys : NULL;
}

/* A key that is right but in the wrong place is mostly a slip in the indentation. */
static const char *key_hint(struct context *context, const struct key *keys, const char *name)
{
    if (find_key(top_keys, name) != NULL)
        return "; it belongs at the top level";
    for (const struct key *section = top_keys; section->name != NULL; section++)
        if (section->type == KEY_SECTION && find_key(section->keys, name) != NULL)
            return keys == domain_file_keys ? "; only the whole profile can have it"
                                            : format(context, "; it belongs under '%s'", section->name);
    struct suggestion suggestion = {.wrong = name};
    for (; keys->name != NULL; keys++)
        suggestion_offer(&suggestion, keys->name);
    return suggestion_hint(context, &suggestion);
}

static bool apply_section(struct context *context, const char *section, const struct key *keys,
                          const struct value *mapping, struct profile *profile);

static bool read_domain_limits(struct context *context, const char *name, const struct value *value,
                               struct domain_profile *domain)
{
    const struct value *confined = document_member(value, "confined");
    const struct value *heap = document_member(value, "heap");
    const struct value *limit = document_member(value, "time_limit");
    domain->heap_size = HEAP_USUAL;
    if (confined != NULL &&
        !set_flag(context, format(context, "%s.confined", name), confined, &domain->confined))
        return false;
    if (heap != NULL && !(rlimits_parse(heap->text, true, &domain->heap_size) &&
                          domain->heap_size >= HEAP_LEAST && domain->heap_size <= HEAP_MOST))
        return wrong_type(context, format(context, "%s.heap", name), heap, "a size from 256K to 4G");
    if (limit == NULL)
        return true;
    char *end = NULL;
    const double seconds = strtod(limit->text, &end);
    if (*end != '\0' || !(seconds >= 0.01 && seconds <= 86400))
        return wrong_type(context, format(context, "%s.time_limit", name), limit,
                          "seconds, from 0.01 to 86400");
    domain->time_limit = (uint64_t)(seconds * 1e9);
    return domain->confined || FAIL(context, &limit->origin, "%s.time_limit needs `confined: true`", name);
}

static bool add_domain(struct context *context, const struct value *word, const struct value *value,
                       entry_list *entries)
{
    const char *name = format(context, "domains.%s", word->text);
    struct domain_profile *domain = allocate(context, sizeof *domain);
    if (!apply_section(context, name, domain_keys, value, &domain->own) ||
        !read_domain_limits(context, name, value, domain))
        return false;
    domain->has_files = domain->confined || document_member(value, "files") != NULL;
    domain->has_network = domain->confined || document_member(value, "network") != NULL;
    domain->has_calls = domain->confined || document_member(value, "syscalls") != NULL;
    const struct value *library = document_member(value, "library");
    const struct value *secrets = document_member(value, "secrets");
    if (library == NULL || library->kind != VALUE_TEXT)
        return FAIL(context, &word->origin, "%s needs a 'library', which is one path", name);
    return add_string(context, name, library,
                      (struct entry){ENTRY_DOMAIN, .name = word->text, .domain = domain}, entries) &&
           (secrets == NULL ||
            add_pairs(context, format(context, "%s.secrets", name), secrets, ENTRY_SECRET, entries));
}

static bool add_domains(struct context *context, const char *name, const struct value *value,
                        entry_list *entries)
{
    if (!check_mapping(context, name, value))
        return false;
    for (size_t i = 0; i < value->children.count; i += 2)
        if (!add_domain(context, value->children.items[i], value->children.items[i + 1], entries))
            return false;
    return true;
}

static bool apply_key(struct context *context, const char *name, const struct key *key,
                      const struct value *value, struct profile *profile)
{
    switch (key->type) {
    case KEY_SECTION:
        return apply_section(context, name, key->keys, value, profile);
    case KEY_STRINGS:
        return add_strings(context, name, value, key->entry, &profile->entries);
    case KEY_PAIRS:
        return add_pairs(context, name, value, key->entry, &profile->entries);
    case KEY_FLAG:
        return set_flag(context, name, value, (bool *)((char *)profile + key->flag));
    case KEY_LIMIT:
        if (value->kind != VALUE_TEXT)
            return wrong_type(context, name, value, "a number");
        return add_string(context, name, value, (struct entry){ENTRY_LIMIT, .name = key->name},
                          &profile->entries);
    case KEY_VIOLATION:
        profile->kill = strcmp(value->text, "kill") == 0;
        return profile->kill || strcmp(value->text, "deny") == 0 ||
               wrong_type(context, name, value, "deny or kill");
    case KEY_VERSION:
        return strcmp(value->text, "1") == 0 || wrong_type(context, name, value, "the number 1");
    case KEY_DOMAINS:
        return add_domains(context, name, value, &profile->entries);
    case KEY_INCLUDE:
    case KEY_OF_DOMAIN:
        break;
    }
    return true;
}

static bool apply_section(struct context *context, const char *section, const struct key *keys,
                          const struct value *mapping, struct profile *profile)
{
    if (!check_mapping(context, section != NULL ? section : "a profile", mapping))
        return false;
    for (size_t i = 0; i < mapping->children.count; i += 2) {
        const struct value *word = mapping->children.items[i];
        const char *name = section != NULL ? format(context, "%s.%s", section, word->text) : word->text;
        const struct key *key = find_key(keys, word->text);
        if (key == NULL)
            return FAIL(context, &word->origin, "unknown key '%s'%s", name,
                        key_hint(context, keys, word->text));
        if (!apply_key(context, name, key, mapping->children.items[i + 1], profile))
            return false;
    }
    return true;
}

bool keys_apply(struct context *context, const struct value *root, struct profile *profile)
{
    return apply_section(context, NULL, top_keys, root, profile);
}

bool keys_includes(struct context *context, const struct value *root, entry_list *names)
{
    for (size_t i = 0; root->kind == VALUE_MAPPING && i < root->children.count; i += 2)
        if (strcmp(root->children.items[i]->text, "include") == 0)
            return add_strings(context, "include", root->children.items[i + 1], ENTRY_READ, names);
    return true;
}
