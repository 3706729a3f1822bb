#include "cli/supervisor/proposed_rules.h"

#include "cli/profile/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A shorter number in a name is too likely to be something other than a pid, unless it is part of a file's
 * name and the file is written. */
#define PID_DIGITS_SURE 4

struct maker {
    struct context *context;
    const struct observations *seen;
    string_list temporary; /* sorted */
    string_list pids;      /* sorted */
    bool alone;            /* only one need is known, so a guess must be surer */
};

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

/* A name that is still there and reads like a word, as nginx's "fastcgi" does, is a fixed one.
 */
static bool is_temporary(const struct maker *maker, const struct unmet_need *need)
{
    const char *path = need->question.target;
    const char *name = basename(path);
    if (maker->alone || need->creation < CREATED_PRIVATE)
        return name_is_temporary(name, need->creation);
    /* A name that starts with a number is left to be folded with its series, unless it is one of Python's:
     * those have eight random letters, digits and underscores. */
    const size_t digits = strspn(name, DIGITS);
    const bool is_gone = access(path, F_OK) != 0;
    const bool is_pythons = is_gone && digits < 4 && strlen(name) == 8 && strpbrk(name, ".-") == NULL;
    return (digits == 0 || strchr("._-", name[digits]) == NULL || is_pythons) &&
           name_is_temporary(name, is_gone ? CREATED_AS_MKSTEMP : CREATED_PRIVATE);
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
    const size_t length = strlen(path);
    const size_t whole = strlen(proposal->example);
    const bool is_last = whole >= length && strcmp(proposal->example + whole - length, path) == 0;
    const bool is_named_after_pid = is_last && !is_temporary_name && !maker->alone &&
                                    name[strspn(name, DIGITS)] != '\0' &&
                                    (proposal->op == OP_WRITE || proposal->op == OP_BIND);
    const char *pattern = pid_pattern(maker, name, is_named_after_pid ? 1 : PID_DIGITS_SURE);
    if (is_temporary_name) {
        proposal->note = "a temporary name";
        return pattern != NULL ? pattern : name_temporary_pattern(maker->context, name);
    }
    if (path_below(path, "/proc") != NULL && *name != '\0' && name[strspn(name, DIGITS)] == '\0' &&
        strcmp(path, "/proc/1") != 0)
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

static const char *port_of(const struct unmet_need *need)
{
    const char *target = need->question.target;
    return strncmp(target, "tcp:", 4) == 0 || strncmp(target, "udp:", 4) == 0 ? strrchr(target, ':') : NULL;
}

/* A listen names the port that the kernel chose, unless the same address was bound by its number. */
static bool is_chosen_port(const struct maker *maker, const struct unmet_need *need)
{
    for (size_t i = 0; port_of(need) != NULL && i < maker->seen->count; i++) {
        const struct unmet_need *other = &maker->seen->items[i];
        if (other->call == SYS_listen && port_of(other) != NULL && strcmp(port_of(other), port_of(need)) == 0)
            return true;
    }
    return false;
}

static const char *address_pattern(const struct maker *maker, const struct unmet_need *need,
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

static struct proposal proposal_for(const struct maker *maker, const struct unmet_need *need)
{
    struct proposal proposal = {need->question.op, .example = need->question.target};
    /* No link can be made at the very path that a write rule names. */
    if (proposal.op == OP_WRITE && (need->call == SYS_symlink || need->call == SYS_symlinkat))
        proposal.example = path_parent(maker->context, proposal.example);
    if (proposal.op == OP_STAT)
        proposal.op = OP_LIST;
    proposal.rule = operation_right(proposal.op) != 0 && proposal.example[0] == '/'
                        ? path_pattern(maker, proposal.example, &proposal)
                        : address_pattern(maker, need, &proposal);
    proposal.withheld = need->denied_by != NULL;
    if (proposal.withheld)
        proposal.note = format(maker->context, "denied by %s", need->denied_by);
    return proposal;
}

static enum creation creation_of(const struct record *record)
{
    const size_t first = record->call == SYS_openat || record->call == SYS_mkdirat ? 2 : 1;
    if (record->op != OP_WRITE)
        return NOT_CREATED;
    if (record->call == SYS_mkdir || record->call == SYS_mkdirat)
        return (record->arg[first] & ACCESSPERMS) == S_IRWXU ? CREATED_PRIVATE : CREATED;
    if ((record->call != SYS_open && record->call != SYS_openat) || (record->arg[first] & O_EXCL) == 0)
        return CREATED;
    if ((record->arg[first + 1] & ACCESSPERMS) != (S_IRUSR | S_IWUSR))
        return CREATED_EXCLUSIVELY;
    return (record->arg[first] & O_ACCMODE) == O_RDWR ? CREATED_AS_MKSTEMP : CREATED_PRIVATE;
}

struct unmet_need need_from(struct context *context, const struct record *record)
{
    return (struct unmet_need){
        .question = {record->op, copy_text(context, record->target, record->length), record->length},
        .denied_by = record->rule[0] != '\0' ? format(context, "%s", record->rule) : NULL,
        .pid = record->pid,
        .call = record->call,
        .creation = creation_of(record),
    };
}

static struct maker maker_for(struct context *context, const struct observations *seen, bool alone)
{
    struct maker maker = {.context = context, .seen = seen, .alone = alone};
    for (size_t i = 0; i < seen->count; i++) {
        APPEND(context, &maker.pids, format(context, "%d", seen->items[i].pid));
        if (is_temporary(&maker, &seen->items[i]))
            APPEND(context, &maker.temporary, seen->items[i].question.target);
    }
    sort(&maker.pids);
    sort(&maker.temporary);
    return maker;
}

proposal_list proposals_make(struct context *context, const struct observations *seen)
{
    struct maker maker = maker_for(context, seen, false);
    proposal_list proposals = {0};
    for (size_t i = 0; i < seen->count; i++) {
        struct context scratch = {0}; /* a large run would otherwise keep every piece of every path */
        maker.context = &scratch;
        struct proposal proposal = proposal_for(&maker, &seen->items[i]);
        proposal.rule = format(context, "%s", proposal.rule);
        proposal.example = format(context, "%s", proposal.example);
        proposal.note = proposal.note != NULL ? format(context, "%s", proposal.note) : NULL;
        APPEND(context, &proposals, proposal);
        context_free(&scratch);
    }
    return proposals;
}

struct proposal proposal_alone(struct context *context, const struct unmet_need *need)
{
    struct unmet_need copy = *need;
    const struct observations seen = {&copy, 1, 1};
    const struct maker maker = maker_for(context, &seen, true);
    return proposal_for(&maker, need);
}
