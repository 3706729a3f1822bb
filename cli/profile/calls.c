#include "cli/profile/calls.h"

#include "abi/syscall_table.h"
#include "cli/profile/suggestion.h"
#include "runtime/string.h"

#include <sys/syscall.h>

#define HEADING UINT32_MAX

/* In the table's order: a heading names the group of the calls that follow it. */
static const struct row {
    const char *name;
    uint32_t number;
} rows[] = {
#define GROUP(name) {"@" #name, HEADING},
#define ROW(number, name, ...) {#name, number},
#include "abi/syscalls.def"
};

const char *call_name(uint32_t number)
{
    return syscall_row(number)->class != CLASS_UNKNOWN ? syscall_row(number)->name : NULL;
}

bool call_is_refused(uint32_t number)
{
    return syscall_row(number)->class == CLASS_UNKNOWN || syscall_row(number)->class == CLASS_REFUSED;
}

static const struct row *find_row(struct context *context, const char *name, const struct origin *origin)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    struct suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (*name != '@' || rows[i].number == HEADING)
            suggestion_offer(&suggestion, rows[i].name);
    set_error(context, origin, "unknown %s '%s'%s", *name == '@' ? "group of system calls" : "system call",
              name, suggestion_hint(context, &suggestion));
    return NULL;
}

bool call_number(struct context *context, const char *name, const struct origin *origin, uint32_t *number)
{
    const struct row *row = find_row(context, name, origin);
    if (row == NULL)
        return false;
    *number = row->number;
    return row->number != HEADING || FAIL(context, origin, "'%s' is a group; name one call", name);
}

bool calls_choose(struct context *context, const char *name, const struct origin *origin, bool *chosen,
                  size_t count)
{
    const struct row *named = find_row(context, name, origin);
    bool in_group = false;
    for (const struct row *row = rows; named != NULL && row < rows + COUNT_OF(rows); row++)
        if (row->number == HEADING)
            in_group = strcmp(row->name, named->name) == 0;
        else if ((in_group || row == named) && row->number < count)
            chosen[row->number] = true;
    return named != NULL;
}

/* Without these a program could neither end nor come back from a signal, so no `allow` list has to name them.
 */
static bool is_implied(uint32_t number)
{
    return number == SYS_exit || number == SYS_exit_group || number == SYS_rt_sigreturn ||
           number == SYS_restart_syscall;
}

/* A refused call keeps its own answer, which for ENOSYS programs count on. */
static void set_verdict(struct context *context, const struct row *row, struct call_rule rule,
                        struct rules *rules)
{
    if (row->number == HEADING || call_is_refused(row->number))
        return;
    while (rules->calls.count <= row->number)
        APPEND(context, &rules->calls, (struct call_rule){CALL_ALLOWED, NULL});
    rules->calls.items[row->number] = rule;
}

static bool add_entry(struct context *context, const struct entry *entry, enum call_verdict verdict,
                      struct rules *rules)
{
    const struct row *named = find_row(context, entry->text, &entry->origin);
    bool in_group = false;
    for (const struct row *row = rows; named != NULL && row < rows + COUNT_OF(rows); row++) {
        if (row->number == HEADING)
            in_group = strcmp(row->name, named->name) == 0;
        if (in_group || row == named)
            set_verdict(context, row, (struct call_rule){verdict, &entry->origin}, rules);
    }
    return named != NULL;
}

static bool add_entries(struct context *context, const struct profile *profile, enum entry_kind kind,
                        enum call_verdict verdict, struct rules *rules)
{
    for (size_t i = 0; i < profile->entries.count; i++)
        if (profile->entries.items[i].kind == kind &&
            !add_entry(context, &profile->entries.items[i], verdict, rules))
            return false;
    return true;
}

bool calls_add_rules(struct context *context, const struct profile *profile, struct rules *rules)
{
    bool narrowed = false;
    for (size_t i = 0; i < profile->entries.count; i++)
        narrowed = narrowed || profile->entries.items[i].kind == ENTRY_CALL_ALLOW;
    for (size_t i = 0; narrowed && i < COUNT_OF(rows); i++)
        if (!is_implied(rows[i].number))
            set_verdict(context, &rows[i], (struct call_rule){CALL_UNLISTED, NULL}, rules);
    return add_entries(context, profile, ENTRY_CALL_ALLOW, CALL_ALLOWED, rules) &&
           add_entries(context, profile, ENTRY_CALL_DENY, CALL_DENIED, rules);
}
