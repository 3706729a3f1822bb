#include "cli/supervisor/proposed_rules.h"

#include "cli/profile/path.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define ANY_NUMBER "[0-9]*"
#define RANDOM_LEAST 6 /* letters, as from mkstemp */
#define RANDOM_USUAL 8 /* as from Python */
#define PID_DIGITS_SURE                                                                                      \
    4 /* a shorter number in a name that is only read is too likely to be something else */

struct maker {
    struct context *context;
    const struct observations *seen;
    string_list temporary; /* sorted */
    string_list pids;      /* sorted */
};

const char *proposal_literal(struct context *context, const char *name, size_t length)
{
    const size_t size = 4 * length + 1;
    char *text = allocate(context, size);
    advice_pattern(text, size, name, length);
    return text;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort(string_list *list)
{
    if (list->count > 0)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
}

static bool holds(const string_list *list, const char *text)
{
    return list->count > 0 && bsearch(&text, list->items, list->count, sizeof text, compare_strings) != NULL;
}

struct run {
    size_t start, length;
};

/* The last run of letters that is long enough, less a prefix that stands right before the random ones. */
static struct run random_part(const char *name)
{
    struct run run = {0};
    for (size_t at = 0, length = 0; name[at] != '\0'; at += length > 0 ? length : 1) {
        for (length = 0; isalnum((uint8_t)name[at + length]) || name[at + length] == '_';)
            length++;
        if (length >= RANDOM_LEAST)
            run = (struct run){at, length};
    }
    if (run.start > 1 || run.length == 0 || strspn(name + run.start, DIGITS) == run.length)
        return run;
    size_t prefix = run.length > RANDOM_USUAL ? run.length - RANDOM_USUAL : 0;
    if (strncmp(name + run.start, "tmp", 3) == 0 && run.length > RANDOM_USUAL)
        prefix = 3;
    return (struct run){run.start + prefix, run.length - prefix};
}

/* A name that is still there and reads like a word, as nginx's "fastcgi" does, is taken for a fixed one. */
static bool is_temporary(const struct need *need)
{
    const char *name = basename(need->question.target);
    const struct run run = random_part(name);
    if (!need->made_private || run.length == 0)
        return false;
    return access(need->question.target, F_OK) != 0 || strncmp(name, "tmp", 3) == 0 ||
           strspn(name + run.start, "abcdefghijklmnopqrstuvwxyz_") < run.length;
}

static const char *temporary_pattern(struct context *context, const char *name)
{
    const struct run run = random_part(name);
    const char *rest = name + run.start + run.length;
    const bool is_number = strspn(name + run.start, DIGITS) == run.length && run.length != RANDOM_LEAST;
    const char *wildcards = is_number ? "*" : memset(allocate(context, run.length + 1), '?', run.length);
    return format(context, "%s%s%s", proposal_literal(context, name, run.start),
                  is_number && run.start == 0 ? ANY_NUMBER : wildcards,
                  proposal_literal(context, rest, strlen(rest)));
}

/* The pattern for a name with a pid in it, or NULL. */
static const char *pid_pattern(const struct maker *maker, const char *name, size_t least)
{
    struct context *context = maker->context;
    for (const char *at = name; *(at += strcspn(at, DIGITS)) != '\0';) {
        const size_t length = strspn(at, DIGITS);
        const char *number = copy_text(context, at, length);
        if (length >= least && holds(&maker->pids, number))
            return format(context, "%s" ANY_NUMBER "%s", proposal_literal(context, name, (size_t)(at - name)),
                          proposal_literal(context, at + length, strlen(at + length)));
        at += length;
    }
    return NULL;
}

/* The pattern for the last component of `path`, or NULL if it stands for itself. */
static const char *component_pattern(const struct maker *maker, const char *path, struct proposal *proposal)
{
    const char *name = basename(path);
    const bool is_temporary_name = holds(&maker->temporary, path);
    const char *pattern = pid_pattern(
        maker, name,
        !is_temporary_name && (proposal->op == OP_WRITE || proposal->op == OP_BIND) ? 1 : PID_DIGITS_SURE);
    if (is_temporary_name) {
        proposal->note = "a temporary name";
        return pattern != NULL ? pattern : temporary_pattern(maker->context, name);
    }
    if (path_below(path, "/proc") != NULL && *name != '\0' && name[strspn(name, DIGITS)] == '\0')
        pattern = ANY_NUMBER;
    if (pattern != NULL)
        proposal->note = "a process id";
    return pattern;
}

static const char *path_pattern(const struct maker *maker, const char *path, struct proposal *proposal)
{
    struct context *context = maker->context;
    const char *rule = "";
    for (const char *end = path; *end == '/';) {
        const char *name = end + 1;
        end = name + strcspn(name, "/");
        const char *pattern =
            component_pattern(maker, copy_text(context, path, (size_t)(end - path)), proposal);
        proposal->has_wildcard = proposal->has_wildcard || pattern != NULL;
        rule = format(context, "%s/%s", rule,
                      pattern != NULL ? pattern : proposal_literal(context, name, (size_t)(end - name)));
    }
    return rule;
}

static const char *port_of(const struct need *need)
{
    const char *target = need->question.target;
    return strncmp(target, "tcp:", 4) == 0 || strncmp(target, "udp:", 4) == 0 ? strrchr(target, ':') : NULL;
}

/* A listen names the port that the kernel chose, unless the same address was bound by its number. */
static bool is_chosen_port(const struct maker *maker, const struct need *need)
{
    for (size_t i = 0; port_of(need) != NULL && i < maker->seen->count; i++) {
        const struct need *other = &maker->seen->items[i];
        if (other->call == SYS_listen && port_of(other) != NULL && strcmp(port_of(other), port_of(need)) == 0)
            return true;
    }
    return false;
}

static const char *address_pattern(const struct maker *maker, const struct need *need,
                                   struct proposal *proposal)
{
    struct context *context = maker->context;
    const char *target = need->question.target;
    if (strncmp(target, "unix:/", strlen("unix:/")) == 0)
        return format(context, "unix:%s", path_pattern(maker, target + strlen("unix:"), proposal));
    if (strncmp(target, "unix:", strlen("unix:")) == 0)
        return proposal_literal(context, target, need->question.length);
    if (!is_chosen_port(maker, need))
        return printable(context, target);
    proposal->note = "a port that the kernel chose";
    return format(context, "%.*s:%s", (int)(port_of(need) - target), target,
                  proposal->op == OP_BIND ? "0" : "*");
}

static struct proposal proposal_for(const struct maker *maker, const struct need *need)
{
    struct proposal proposal = {need->question.op, .example = need->question.target};
    /* No link can be made at the very path that a write rule names. */
    if (proposal.op == OP_WRITE && (need->call == SYS_symlink || need->call == SYS_symlinkat))
        proposal.example = path_parent(maker->context, proposal.example);
    if (proposal.op == OP_STAT)
        proposal.op = OP_LIST;
    proposal.rule = operation_right(proposal.op) != 0 ? path_pattern(maker, proposal.example, &proposal)
                                                      : address_pattern(maker, need, &proposal);
    proposal.withheld = need->denied_by != NULL;
    if (proposal.withheld)
        proposal.note = format(maker->context, "denied by %s", need->denied_by);
    return proposal;
}

proposal_list proposals_make(struct context *context, const struct observations *seen)
{
    struct maker maker = {.context = context, .seen = seen};
    proposal_list proposals = {0};
    for (size_t i = 0; i < seen->count; i++) {
        APPEND(context, &maker.pids, format(context, "%d", seen->items[i].pid));
        if (is_temporary(&seen->items[i]))
            APPEND(context, &maker.temporary, seen->items[i].question.target);
    }
    sort(&maker.pids);
    sort(&maker.temporary);
    for (size_t i = 0; i < seen->count; i++)
        APPEND(context, &proposals, proposal_for(&maker, &seen->items[i]));
    return proposals;
}
