/* Follows includes. Each profile is added once, after those that it includes, so that it overrides them. */
#include "cli/profile/profile.h"

#include "cli/profile/keys.h"
#include "cli/profile/source.h"

#include <string.h>

struct loader {
    struct context *context;
    struct profile *profile;
    string_list seen; /* identities */
};

/* A profile whose includes are being read. */
struct chain {
    struct source source;
    const struct chain *outer;
};

static bool check_cycle(struct context *context, const struct chain *link, const struct origin *place)
{
    const char *cycle = link->source.origin.name;
    for (const struct chain *outer = link->outer; outer != NULL; outer = outer->outer) {
        cycle = format(context, "%s -> %s", outer->source.origin.name, cycle);
        if (strcmp(outer->source.identity, link->source.identity) == 0)
            return FAIL(context, place, "include cycle: %s", cycle);
    }
    return true;
}

static bool was_seen(const struct loader *loader, const struct source *source)
{
    for (size_t i = 0; i < loader->seen.count; i++)
        if (strcmp(loader->seen.items[i], source->identity) == 0)
            return true;
    return false;
}

static bool load(struct loader *loader, const char *name, const struct chain *outer,
                 const struct origin *place);

/* What an included profile expects is true of that profile alone: the one that includes it may allow more. */
static void drop_expectations(entry_list *entries)
{
    size_t count = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].kind != ENTRY_EXPECT_ALLOW && entries->items[i].kind != ENTRY_EXPECT_DENY)
            entries->items[count++] = entries->items[i];
    entries->count = count;
}

static bool add_source(struct loader *loader, const struct chain *link)
{
    const struct source *source = &link->source;
    const struct value *root = document_parse(loader->context, &source->origin, source->text, source->length);
    entry_list includes = {0};
    if (root == NULL || !keys_includes(loader->context, root, &includes))
        return false;
    for (size_t i = 0; i < includes.count; i++)
        if (!load(loader, includes.items[i].text, link, &includes.items[i].origin))
            return false;
    drop_expectations(&loader->profile->entries);
    return keys_apply(loader->context, root, loader->profile);
}

static bool load(struct loader *loader, const char *name, const struct chain *outer,
                 const struct origin *place)
{
    struct context *context = loader->context;
    struct chain link = {.outer = outer};
    if (!source_find(context, name, outer != NULL ? &outer->source : NULL, place, &link.source) ||
        !check_cycle(context, &link, place))
        return false;
    if (link.source.path != NULL)
        APPEND(context, &loader->profile->files, link.source.path);
    /* Repeats count too: each costs a read of the file. */
    if (loader->seen.count > PROFILE_MAX_INCLUDES)
        return FAIL(context, place, "the profile is past the limit of %u includes", PROFILE_MAX_INCLUDES);
    const bool repeated = was_seen(loader, &link.source);
    APPEND(context, &loader->seen, link.source.identity);
    return repeated || add_source(loader, &link);
}

bool profile_load(struct context *context, const string_list *names, struct profile *profile)
{
    struct loader loader = {.context = context, .profile = profile};
    for (size_t i = 0; i < names->count; i++)
        if (!load(&loader, names->items[i], NULL, NULL))
            return false;
    if (names->count > 1)
        drop_expectations(&profile->entries);
    return true;
}
