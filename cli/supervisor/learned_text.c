#include "cli/supervisor/learned_text.h"

#include "cli/profile/path.h"
#include "cli/profile/pattern.h"
#include "cli/supervisor/json.h"

#include <string.h>
#include <unistd.h>

struct writer {
    struct context *context;
    const struct options *options;
    const proposal_list *proposals;
    text_buffer text;
    const char *section, *key; /* headings that are written once something stands below them */
};

static void put(struct writer *writer, const char *text)
{
    append_text(writer->context, &writer->text, text, strlen(text));
}

static void put_item(struct writer *writer, const char *line)
{
    if (writer->section != NULL)
        put(writer, format(writer->context, "%s:\n", writer->section));
    if (writer->key != NULL)
        put(writer, format(writer->context, "  %s:\n", writer->key));
    writer->section = writer->key = NULL;
    put(writer, line);
}

static const char *quoted(struct context *context, const char *text)
{
    return json_string(context, text, strlen(text), NULL);
}

static void put_proposals(struct writer *writer, const char *key, enum operation op)
{
    struct context *context = writer->context;
    writer->key = key;
    for (size_t i = 0; i < writer->proposals->count; i++) {
        const struct proposal *proposal = &writer->proposals->items[i];
        const char *quote = advice_is_plain(proposal->rule) ? "" : "'";
        if (proposal->op == op)
            put_item(writer, format(context, "    %s- %s%s%s%s%s\n", proposal->withheld ? "# " : "", quote,
                                    proposal->rule, quote, proposal->note != NULL ? "  # " : "",
                                    proposal->note != NULL ? printable(context, proposal->note) : ""));
    }
}

/* In a profile a relative path would start from another folder, and ${ would start a variable. */
static const char *option_item(struct context *context, const struct entry *entry)
{
    const char *text = entry->text;
    if (entry->kind == ENTRY_DENY && strchr("/~$", *text) == NULL && strncmp(text, "**", 2) != 0) {
        const char *folder = path_absolute(context, NULL, NULL, "");
        text = folder != NULL ? path_join(context, pattern_escape(context, folder), text) : text;
    }
    if (entry->kind != ENTRY_ENV_SET)
        return format(context, "- %s", quoted(context, text));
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

static void put_options(struct writer *writer, const char *key, enum entry_kind kind)
{
    const entry_list *entries = &writer->options->entries;
    writer->key = key;
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].kind == kind && !is_set_again(entries, i))
            put_item(writer, format(writer->context, "%s%s\n", key != NULL ? "    " : "  ",
                                    option_item(writer->context, &entries->items[i])));
}

static const char *included_name(struct context *context, const char *name)
{
    const bool is_file =
        strchr(name, '/') != NULL || (strstr(name, ".yaml") != NULL && access(name, F_OK) == 0);
    const char *path = is_file && *name != '~' ? path_absolute(context, NULL, NULL, name) : NULL;
    name = path != NULL ? path : name;
    return advice_is_plain(name) ? name : quoted(context, name);
}

static void put_head(struct writer *writer, bool failed)
{
    struct context *context = writer->context;
    put(writer,
        format(context,
               "# Learned from one run of %s. Read it before you trust it: it allows what that run did.\n",
               printable(context, basename(writer->options->command[0]))));
    if (failed)
        put(writer, "# The run failed or was interrupted, so rules may be missing.\n");
    string_list names = {0};
    for (size_t i = 0; i < writer->options->profiles.count; i++)
        APPEND(context, &names, included_name(context, writer->options->profiles.items[i]));
    put(writer, format(context, "version: 1\ninclude: [%s]\n", join_texts(context, &names, ", ")));
}

const char *learned_text(struct context *context, const struct options *options,
                         const proposal_list *proposals, bool failed)
{
    struct writer writer = {context, options, proposals, .section = "files"};
    put_head(&writer, failed);
    put_proposals(&writer, "read", OP_READ);
    put_proposals(&writer, "list", OP_LIST);
    put_proposals(&writer, "write", OP_WRITE);
    put_proposals(&writer, "exec", OP_EXEC);
    put_options(&writer, "deny", ENTRY_DENY);
    writer.section = "network";
    put_proposals(&writer, "bind", OP_BIND);
    put_proposals(&writer, "connect", OP_CONNECT);
    writer.section = "syscalls";
    put_proposals(&writer, "allow", OP_SYSCALL);
    writer.section = "env";
    put_options(&writer, "keep", ENTRY_ENV_KEEP);
    put_options(&writer, "set", ENTRY_ENV_SET);
    writer.section = "capabilities";
    put_options(&writer, NULL, ENTRY_CAPABILITY);
    if (writer.section != NULL && geteuid() == 0)
        put(&writer,
            "# Capabilities are not learned. If root was refused something, learn again with, for example,\n"
            "# --capability setuid --capability setgid --capability net_bind_service\n");
    return writer.text.items;
}
