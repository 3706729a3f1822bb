#include "cli/launch/domain_secret.h"

#include "cli/profile/file_rule.h"
#include "include/lzbox/domain.h"

#include <string.h>

#define SECRET_MAX ((size_t)16 << 20)
#define SECRET_ALIGNMENT 16

/* A guard, so that it holds under --permissive too. */
static bool deny(struct context *context, const struct secret_file *file, struct rules *rules)
{
    const struct path_rule rule = {.remove = RIGHTS_ALL, .guard = true, .origin = file->origin};
    if (!file_rule_add_literal(context, file->path, rule, rules))
        return false;
    file_rule_protect(context, file->path, "the protection of a domain's secret", rules);
    return true;
}

static bool add(struct context *context, const struct secret_file *file, size_t index, text_buffer *packed)
{
    static const char zeros[SECRET_ALIGNMENT];
    struct lz_domain_secret secret = {.offset = packed->count};
    if (file->name[0] == '\0' || strlen(file->name) >= sizeof secret.name)
        return FAIL(context, &file->origin, "a secret's name has 1 to %zu bytes", sizeof secret.name - 1);
    text_buffer contents = {0};
    uint64_t links = 0;
    const char *problem = read_regular_file(context, file->path, SECRET_MAX, &contents, &links);
    if (problem == NULL && links > 1)
        problem = "it has another hard link, by which the program might read it";
    if (problem != NULL)
        return FAIL(context, &file->origin, "cannot load the secret %s: %s", file->path, problem);
    memcpy(secret.name, file->name, strlen(file->name));
    secret.size = contents.count;
    memcpy(packed->items + index * sizeof secret, &secret, sizeof secret);
    if (contents.count > 0)
        append_text(context, packed, contents.items, contents.count);
    append_text(context, packed, zeros, SECRET_ALIGNMENT - contents.count % SECRET_ALIGNMENT);
    return true;
}

bool secrets_load(struct context *context, const secret_list *files, struct rules *rules, text_buffer *packed)
{
    const size_t list_size = (files->count + 1) * sizeof(struct lz_domain_secret);
    append_text(context, packed, allocate(context, list_size), list_size);
    for (size_t i = 0; i < files->count; i++)
        if (!add(context, &files->items[i], i, packed) || !deny(context, &files->items[i], rules))
            return false;
    return true;
}
