#include "cli/supervisor/learned_text.h"

#include "cli/launch/capabilities.h"
#include "cli/profile/amend.h"
#include "cli/profile/path.h"
#include "cli/profile/pattern.h"
#include "cli/profile/source.h"
#include "cli/supervisor/json.h"
#include "runtime/string.h"

#include <ctype.h>

#define NO_ENTRY ((enum entry_kind) - 1)

/* The lists of a learned profile, in order. Each takes the proposals for one operation, or the options of one
 * kind. */
static const struct list {
    const char *section, *key;
    enum operation op;
    enum entry_kind entry;
} lists[] = {
    {"files", "read", OP_READ, NO_ENTRY},          {"files", "list", OP_LIST, NO_ENTRY},
    {"files", "write", OP_WRITE, NO_ENTRY},        {"files", "exec", OP_EXEC, NO_ENTRY},
    {"files", "private", OP_COUNT, ENTRY_PRIVATE}, {"files", "readonly", OP_COUNT, ENTRY_READONLY},
    {"files", "mask", OP_COUNT, ENTRY_MASK},       {"files", "deny", OP_COUNT, ENTRY_DENY},
    {"network", "bind", OP_BIND, NO_ENTRY},        {"network", "connect", OP_CONNECT, NO_ENTRY},
    {"syscalls", "allow", OP_SYSCALL, NO_ENTRY},   {"env", "keep", OP_COUNT, ENTRY_ENV_KEEP},
    {"env", "set", OP_COUNT, ENTRY_ENV_SET},       {"capabilities", NULL, OP_COUNT, ENTRY_CAPABILITY},
};

static const char *quoted(struct context *context, const char *text)
{
    return json_string(context, text, strlen(text), NULL);
}

/* In a profile a relative path would start from another folder, and ${ would start a variable. */
static const char *option_item(struct context *context, const struct entry *entry)
{
    const char *text = entry->text;
    const bool is_path = entry->kind == ENTRY_DENY || entry->kind == ENTRY_READONLY ||
                         entry->kind == ENTRY_MASK || entry->kind == ENTRY_PRIVATE;
    if (is_path && strchr("/~$", *text) == NULL && strncmp(text, "**", 2) != 0) {
        const char *folder = path_absolute(context, NULL, NULL, "");
        text = folder != NULL ? path_join(context, pattern_escape(context, folder), text) : text;
    }
    if (entry->kind != ENTRY_ENV_SET)
        return quoted(context, text);
    for (const char *at = text; (at = strstr(at, "${")) != NULL;) {
        const int before = (int)(at - text);
        text = format(context, "%.*s$%s", before, text, at);
        at = text + before + strlen("$${");
    }
    return format(context, "%s: %s", quoted(context, entry->name), quoted(context, text));
}

static bool is_set_again(const entry_list *entries, size_t index)
{
    for (size_t i = index + 1; entries->items[index].kind == ENTRY_ENV_SET && i < entries->count; i++)
        if (entries->items[i].kind == ENTRY_ENV_SET &&
            strcmp(entries->items[i].name, entries->items[index].name) == 0)
            return true;
    return false;
}

static const char *rule_item(struct context *context, const char *rule)
{
    if (advice_is_plain(rule) && (*rule == '/' || isalpha((uint8_t)*rule)))
        return rule;
    return strchr(rule, '\'') == NULL ? format(context, "'%s'", rule) : quoted(context, rule);
}

static struct amendment items_of(struct context *context, const struct learned *learned,
                                 const struct list *list)
{
    struct amendment amendment = {list->section, .key = list->key};
    const entry_list *entries = &learned->options->entries;
    for (size_t i = 0; i < learned->proposals.count; i++) {
        const struct proposal *proposal = &learned->proposals.items[i];
        if (proposal->op == list->op)
            APPEND(context, &amendment.items,
                   (struct list_item){rule_item(context, proposal->rule),
                                      proposal->note != NULL ? printable(context, proposal->note) : NULL,
                                      proposal->withheld});
    }
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].kind == list->entry && !is_set_again(entries, i))
            APPEND(context, &amendment.items,
                   (struct list_item){.text = option_item(context, &entries->items[i])});
    for (size_t i = 0; list->entry == ENTRY_PRIVATE && i < learned->privates.count; i++)
        APPEND(context, &amendment.items, (struct list_item){.text = learned->privates.items[i]});
    for (uint32_t i = 0; list->entry == ENTRY_CAPABILITY && capability_name(i) != NULL; i++)
        if ((learned->capabilities >> i & 1) != 0)
            APPEND(context, &amendment.items, (struct list_item){.text = capability_name(i)});
    return amendment;
}

static const char *head(struct context *context, const struct learned *learned)
{
    const struct options *options = learned->options;
    string_list names = {0};
    for (size_t i = 0; i < options->profiles.count; i++) {
        const char *name = source_lasting_name(context, options->profiles.items[i]);
        APPEND(context, &names, advice_is_plain(name) ? name : quoted(context, name));
    }
    const char *source =
        options->from != NULL
            ? "an audit log. Read it before you trust it: it allows what the program was denied"
            : format(context, "one run of %s. Read it before you trust it: it allows what that run did",
                     printable(context, basename(options->command[0])));
    return format(context, "# Learned from %s.\n%sversion: 1\ninclude: [%s]\n", source,
                  learned->failed ? "# The run failed or was interrupted, so rules may be missing.\n" : "",
                  join_texts(context, &names, ", "));
}

const char *learned_text(struct context *context, const struct learned *learned)
{
    string_list parts = {0};
    const char *section = "";
    APPEND(context, &parts, head(context, learned));
    for (const struct list *list = lists; list < lists + COUNT_OF(lists); list++) {
        const struct amendment amendment = items_of(context, learned, list);
        if (amendment.items.count == 0)
            continue;
        if (strcmp(section, list->section) != 0)
            APPEND(context, &parts, format(context, "%s:\n", list->section));
        section = list->section;
        if (list->key != NULL)
            APPEND(context, &parts, format(context, "  %s:\n", list->key));
        for (const struct list_item *item = amendment.items.items;
             item < amendment.items.items + amendment.items.count; item++)
            APPEND(context, &parts,
                   list->entry == ENTRY_ENV_SET ? format(context, "    %s\n", item->text)
                                                : list_item_line(context, item, list->key != NULL ? 4 : 2));
    }
    return join_texts(context, &parts, "");
}

const char *learned_update(struct context *context, const struct learned *learned, const char *text)
{
    for (const struct list *list = lists; list < lists + COUNT_OF(lists) && text != NULL; list++) {
        const struct amendment amendment = items_of(context, learned, list);
        if (list->entry != ENTRY_ENV_SET)
            text = profile_amend(context, text, &amendment);
    }
    return text;
}
