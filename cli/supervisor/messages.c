#include "cli/supervisor/messages.h"

#include "cli/base/tally.h"
#include "cli/profile/path.h"
#include "cli/supervisor/proposed_rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NAMES_IN_FOLDER 20 /* further names in one folder form a single group */
#define GROUPS_MOST 10000  /* so that a program cannot make the supervisor grow without bound */
#define TARGET_SHOWN 1200

struct group {
    const char *what, *reason, *option; /* the option may be NULL */
    const uint64_t *count;
    size_t order;
};

struct messages {
    struct context *memory;
    bool lines;
    struct tally counts;  /* of each group */
    struct tally folders; /* the number of groups for the names in each folder */
    LIST_OF(struct group) groups;
};

struct messages *messages_open(struct context *context, bool lines)
{
    struct messages *messages = allocate(context, sizeof *messages);
    *messages = (struct messages){.memory = context, .lines = lines};
    return messages;
}

static const char *verb_of(const struct denial *denial)
{
    return denial->outcome == OUTCOME_PERMITTED ? "would deny" : denial->refusal ? "refused" : "denied";
}

static const char *what_of(struct context *context, const struct denial *denial)
{
    const struct question *question = &denial->question;
    const char *what = denial->other ? question->target
                                     : format(context, "%s %.*s", operation_name(question->op), TARGET_SHOWN,
                                              question->target);
    const char *domain = denial->record->domain;
    return *domain != '\0' ? format(context, "%s in the domain %s", what, domain) : what;
}

/* A suggested rule identifies the cause better than the name does, since it has patterns for temporary names.
 */
static const char *key_of(struct context *context, const struct denial *denial, const char *what)
{
    return format(context, "%s %s: %s", verb_of(denial), denial->option != NULL ? "" : what, denial->reason);
}

/* If the denial's folder has had its share of groups, this turns the denial into one about the whole folder.
 */
static const char *fold(struct context *context, struct messages *messages, struct denial *denial,
                        const char *what)
{
    const enum operation op = denial->question.op;
    if (denial->other || operation_right(op) == 0 || denial->question.target[0] != '/')
        return what;
    const char *folder = path_parent(context, denial->question.target);
    const char *key = format(context, "%u %s: %s", op, folder, denial->rule != NULL ? denial->rule : "");
    if (++*tally_of(messages->memory, &messages->folders, key) <= NAMES_IN_FOLDER)
        return what;
    /* A list rule covers only its own folder, so it needs a pattern for the names in it. */
    const char *below = operation_right(op) != ACCESS_LIST ? "" : folder[1] != '\0' ? "/*" : "*";
    if (denial->rule == NULL)
        denial_suggest(context,
                       format(context, "%s%s", proposal_literal(context, folder, strlen(folder)), below),
                       denial);
    return format(context, "%s of further names in %.*s", operation_name(op), TARGET_SHOWN, folder);
}

static const char *kept(struct messages *messages, const char *text)
{
    return text != NULL ? format(messages->memory, "%s", text) : NULL;
}

const char *messages_take(struct context *context, struct messages *messages, const struct denial *denial)
{
    struct denial shown = *denial;
    const char *what = what_of(context, denial);
    const char *key = key_of(context, denial, what);
    if (!tally_has(&messages->counts, key) && messages->groups.count < GROUPS_MOST) {
        what = fold(context, messages, &shown, what);
        key = key_of(context, &shown, what);
    } else if (!tally_has(&messages->counts, key)) {
        key = what = "further operations";
        shown.reason = "there are too many to show; --audit records each one";
        shown.option = NULL;
    }
    uint64_t *count = tally_of(messages->memory, &messages->counts, key);
    if (++*count > 1)
        return NULL;
    const struct group group = {kept(messages, format(context, "%s %s", verb_of(denial), what)),
                                kept(messages, shown.reason), kept(messages, shown.option), count,
                                messages->groups.count};
    APPEND(messages->memory, &messages->groups, group);
    const char *text = format(context, "%s (%s, pid %d): %s", group.what, denial->record->program,
                              denial->record->pid, group.reason);
    return messages->lines ? format(context, "lzbox: %s\n", printable(context, text)) : NULL;
}

static int most_frequent_first(const void *a, const void *b)
{
    const struct group *first = a;
    const struct group *second = b;
    if (*first->count != *second->count)
        return *first->count > *second->count ? -1 : 1;
    return (first->order > second->order) - (first->order < second->order);
}

static void put(struct context *context, text_buffer *buffer, const char *text)
{
    append_text(context, buffer, text, strlen(text));
}

const char *messages_summary(struct context *context, const struct messages *messages)
{
    const size_t count = messages->groups.count;
    if (count == 0)
        return "lzbox: summary: no denials\n";
    struct group *groups =
        memcpy(allocate(context, count * sizeof *groups), messages->groups.items, count * sizeof *groups);
    qsort(groups, count, sizeof *groups, most_frequent_first);
    text_buffer rows = {0};
    text_buffer options = {0};
    struct tally listed = {0};
    uint64_t total = 0;
    for (const struct group *group = groups; group < groups + count; group++) {
        const char *row =
            format(context, "%7" PRIu64 " %s: %s", *group->count, group->what,
                   group->option != NULL ? format(context, "pass %s", group->option) : group->reason);
        put(context, &rows, format(context, "lzbox: %s\n", printable(context, row)));
        if (group->option != NULL && ++*tally_of(context, &listed, group->option) == 1)
            put(context, &options, format(context, " %s", group->option));
        total += *group->count;
    }
    return format(
        context, "lzbox: summary: %" PRIu64 " denial%s\n%s%s", total, total == 1 ? "" : "s", rows.items,
        options.count == 0 ? "" : format(context, "lzbox: to allow these, pass:%s\n", options.items));
}
