#include "cli/supervisor/fold.h"

#include "cli/profile/path.h"
#include "cli/supervisor/fold_safety.h"
#include "runtime/string.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SIBLINGS_LEAST 3 /* names in one folder that become the folder */
#define SERIES_LEAST                                                                                         \
    10 /* names of one form that become a pattern, if they are only read or have no number                   \
        */

struct folding {
    struct context *context;
    struct safety safety;
    proposal_list *proposals;
};

/* The proposals that ask the same of names in one folder. */
struct siblings {
    struct proposal *first;
    size_t count;
};

static bool is_file_proposal(const struct proposal *proposal)
{
    return operation_right(proposal->op) != 0 && proposal->rule[0] == '/';
}

static size_t folder_length(const char *rule)
{
    const char *slash = strrchr(rule, '/');
    return slash != NULL ? (size_t)(slash - rule) : 0;
}

/* 0 for two that ask the same of the same folder. */
static int compare_folders(const struct proposal *a, const struct proposal *b)
{
    const size_t first = folder_length(a->rule);
    const size_t second = folder_length(b->rule);
    if (a->op != b->op || a->withheld != b->withheld)
        return a->op != b->op ? (int)a->op - (int)b->op : (int)a->withheld - (int)b->withheld;
    const int order = strncmp(a->rule, b->rule, first < second ? first : second);
    return order != 0 ? order : (first > second) - (first < second);
}

static int compare_proposals(const void *a, const void *b)
{
    const int order = compare_folders(a, b);
    return order != 0 ? order
                      : strcmp(((const struct proposal *)a)->rule, ((const struct proposal *)b)->rule);
}

static bool is_proposed(const proposal_list *sorted, enum operation op, const char *rule)
{
    const struct proposal key = {op, .rule = rule};
    return bsearch(&key, sorted->items, sorted->count, sizeof key, compare_proposals) != NULL;
}

static bool implies(enum operation wider, enum operation op)
{
    return wider == op || op == OP_LIST || (op == OP_READ && wider != OP_LIST);
}

/* A name with a pattern in it counts as covered by the same pattern above it, and any name by its own series.
 */
static bool is_covered(struct context *scratch, const proposal_list *sorted, const struct proposal *proposal)
{
    static const enum operation covering[] = {OP_READ, OP_WRITE, OP_EXEC};
    for (const char *rule = proposal->rule;; rule = path_parent(scratch, rule)) {
        const char *series = proposal->has_wildcard ? NULL : name_series_pattern(scratch, basename(rule));
        if (series != NULL && implies(OP_WRITE, proposal->op) &&
            is_proposed(sorted, OP_WRITE, path_join(scratch, path_parent(scratch, rule), series)))
            return true;
        for (size_t i = 0; i < COUNT_OF(covering); i++)
            if (implies(covering[i], proposal->op) &&
                (rule != proposal->rule || covering[i] != proposal->op) &&
                is_proposed(sorted, covering[i], rule))
                return true;
        if (strcmp(rule, "/") == 0)
            return false;
    }
}

static void drop_needless(const struct folding *folding)
{
    proposal_list *proposals = folding->proposals;
    proposal_list kept = {0};
    qsort(proposals->items, proposals->count, sizeof *proposals->items, compare_proposals);
    for (const struct proposal *proposal = proposals->items; proposal < proposals->items + proposals->count;
         proposal++) {
        struct context scratch = {0};
        const bool repeated = proposal > proposals->items && compare_proposals(proposal - 1, proposal) == 0;
        if (!repeated &&
            (proposal->withheld || !is_file_proposal(proposal) || !is_covered(&scratch, proposals, proposal)))
            APPEND(folding->context, &kept, *proposal);
        context_free(&scratch);
    }
    *proposals = kept;
}

static struct proposal for_folder(struct context *context, enum operation op, const char *folder,
                                  const char *note)
{
    return (struct proposal){op, proposal_literal(context, folder, strlen(folder)), folder, note,
                             .folded = true};
}

/* A folder that stands for its names counts only if its name is nothing but a number, since "project-2026" is
 * more likely a user's than the program's. */
static bool is_numbered(const struct proposal *proposal)
{
    const char *name = basename(proposal->example);
    return proposal->op == OP_WRITE && !proposal->has_wildcard &&
           (proposal->folded ? name[strspn(name, DIGITS)] == '\0' : name_is_numbered(name));
}

static bool holds_only_numbered(const char *folder)
{
    DIR *names = opendir(folder);
    bool only = true;
    for (const struct dirent *entry; names != NULL && only && (entry = readdir(names)) != NULL;)
        only = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
               name_is_numbered(entry->d_name);
    if (names != NULL)
        closedir(names);
    return only;
}

static bool fold_to_folder(struct folding *folding, struct siblings siblings)
{
    struct context *context = folding->context;
    const struct proposal *first = siblings.first;
    const char *folder = path_parent(context, first->example);
    const bool many = siblings.count >= SIBLINGS_LEAST;
    if (!many &&
        !(is_numbered(first) && is_numbered(first + siblings.count - 1) && holds_only_numbered(folder)))
        return false;
    const struct proposal folded =
        for_folder(context, first->op, folder,
                   many ? format(context, "for %zu names in it", siblings.count) : "for numbered names");
    if (strcmp(folded.rule, path_parent(context, first->rule)) != 0 ||
        !safety_allows_folder(&folding->safety, &folded, false))
        return false;
    for (size_t i = 0; i < siblings.count; i++)
        siblings.first[i] = folded;
    return true;
}

typedef const char *form_finder(struct context *context, const char *name);

/* Where the folder cannot be allowed, names of one form become a pattern. `least` is the number of names that
 * it takes, unless one of them is plainly numbered. */
static bool fold_to_patterns(struct folding *folding, struct siblings siblings, form_finder *form_of,
                             size_t least)
{
    struct context *context = folding->context;
    const char **forms = allocate(context, siblings.count * sizeof *forms);
    const bool shared = safety_is_shared(&folding->safety, path_parent(context, siblings.first->example));
    struct tally counts = {0};
    struct tally verdicts = {0}; /* 1 for a pattern that is refused, 2 for one that is allowed */
    for (size_t i = 0; i < siblings.count; i++) {
        const struct proposal *proposal = &siblings.first[i];
        const bool is_users =
            proposal->folded && (shared || !is_numbered(proposal)) && siblings.count < SERIES_LEAST;
        const bool is_settled = proposal->has_wildcard && form_of != name_random_pattern;
        forms[i] = is_settled || is_users ? NULL : form_of(context, basename(proposal->example));
        if (forms[i] != NULL)
            *tally_of(context, &counts, forms[i]) +=
                form_of == name_series_pattern && is_numbered(proposal) ? least : 1;
    }
    bool changed = false;
    for (size_t i = 0; i < siblings.count; i++) {
        if (forms[i] == NULL || *tally_of(context, &counts, forms[i]) < least)
            continue;
        struct proposal wider = siblings.first[i];
        wider.rule = path_join(context, path_parent(context, wider.rule), forms[i]);
        wider.note = "a series of names";
        wider.has_wildcard = true;
        uint64_t *verdict = tally_of(context, &verdicts, forms[i]);
        if (*verdict == 0)
            *verdict = safety_allows_pattern(&folding->safety, &wider) ? 2 : 1;
        if (*verdict == 2)
            siblings.first[i] = wider;
        changed = changed || *verdict == 2;
    }
    return changed;
}

static bool looks_random(struct siblings siblings)
{
    size_t count = 0;
    for (size_t i = 0; i < siblings.count; i++)
        count += name_is_temporary(basename(siblings.first[i].example), CREATED_EXCLUSIVELY) &&
                 !name_is_numbered(basename(siblings.first[i].example));
    return count >= SERIES_LEAST;
}

static bool fold_siblings(struct folding *folding, struct siblings siblings)
{
    const struct proposal *first = siblings.first;
    if (first->withheld || !is_file_proposal(first) || (first->op != OP_READ && first->op != OP_WRITE))
        return false;
    return fold_to_folder(folding, siblings) ||
           (looks_random(siblings) &&
            fold_to_patterns(folding, siblings, name_random_pattern, SERIES_LEAST)) ||
           fold_to_patterns(folding, siblings, name_series_pattern, first->op == OP_WRITE ? 2 : SERIES_LEAST);
}

static bool fold_once(struct folding *folding)
{
    bool changed = false;
    const struct proposal *end = folding->proposals->items + folding->proposals->count;
    for (struct proposal *first = folding->proposals->items, *next = first; first < end; first = next) {
        while (next < end && compare_folders(first, next) == 0)
            next++;
        changed = fold_siblings(folding, (struct siblings){first, (size_t)(next - first)}) || changed;
    }
    return changed;
}

/* True if the run has written numbered names below two different subfolders. */
static bool has_numbered_subfolders(const proposal_list *proposals, const char *folder)
{
    const char *seen = NULL;
    for (size_t i = 0; i < proposals->count; i++) {
        const char *rest =
            is_numbered(&proposals->items[i]) ? path_below(proposals->items[i].example, folder) : NULL;
        const char *end = rest != NULL && *rest != '\0' ? strchr(rest + 1, '/') : NULL;
        if (end != NULL && seen != NULL && strncmp(seen, rest, (size_t)(end + 1 - rest)) != 0)
            return true;
        seen = end != NULL ? rest : seen;
    }
    return false;
}

/* A database will write parts of its folder that a short run has only read or has left alone. Such a folder
 * is closed to other users, and has the server's pid file at its top and numbered files further down. */
static void fold_data_folders(struct folding *folding)
{
    proposal_list *proposals = folding->proposals;
    for (struct proposal *proposal = proposals->items; proposal < proposals->items + proposals->count;
         proposal++) {
        struct stat status;
        if (proposal->op != OP_WRITE || proposal->withheld || proposal->has_wildcard ||
            fnmatch("/*.pid", proposal->example, 0) != 0)
            continue;
        const char *folder = path_parent(folding->context, proposal->example);
        const struct proposal folded =
            for_folder(folding->context, OP_WRITE, folder, "the program's data folder");
        if (stat(folder, &status) == 0 && (status.st_mode & S_IRWXO) == 0 &&
            has_numbered_subfolders(proposals, folder) &&
            safety_allows_folder(&folding->safety, &folded, true))
            *proposal = folded;
    }
}

static void withhold_secret(const struct safety *safety, struct proposal *proposal)
{
    if (!is_file_proposal(proposal) || proposal->withheld)
        return;
    proposal->withheld = safety_gives_secret(safety, proposal);
    if (proposal->withheld)
        proposal->note = "this would give away secrets";
}

/* True if the rule is for the folder itself, or for a name directly in it that changes from run to run. */
static bool is_transient_in(const struct proposal *proposal, const char *folder)
{
    const size_t prefix = strncmp(proposal->rule, "unix:/", 6) == 0 ? 5 : 0;
    const char *rest = proposal->rule[prefix] == '/' ? path_below(proposal->rule + prefix, folder) : NULL;
    if (rest == NULL || proposal->op == OP_EXEC || proposal->withheld)
        return false;
    return *rest == '\0' || (proposal->has_wildcard && strcspn(rest + 1, "?*") < strcspn(rest + 1, "/"));
}

/* A file without a name, or a link, needs a rule for its whole folder. A private folder gives that without
 * the files of other programs. */
static string_list make_private(struct context *context, proposal_list *proposals)
{
    static const char *const temporary_folders[] = {"/tmp", "/var/tmp", "/dev/shm"};
    string_list privates = {0};
    for (size_t i = 0; i < COUNT_OF(temporary_folders); i++) {
        const char *folder = temporary_folders[i];
        proposal_list kept = {0};
        bool wanted = false;
        for (const struct proposal *proposal = proposals->items;
             proposal < proposals->items + proposals->count; proposal++) {
            wanted = wanted ||
                     (proposal->op == OP_WRITE && !proposal->withheld && strcmp(proposal->rule, folder) == 0);
            if (!is_transient_in(proposal, folder))
                APPEND(context, &kept, *proposal);
        }
        if (wanted) {
            APPEND(context, &privates, folder);
            *proposals = kept;
        }
    }
    return privates;
}

/* A rule for port 0 only lets a host's name be looked up, which any other rule for that host does too. */
static void drop_lookups(struct context *context, proposal_list *proposals)
{
    struct tally hosts = {0};
    proposal_list kept = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (const struct proposal *proposal = proposals->items;
             proposal < proposals->items + proposals->count; proposal++) {
            const char *port = strrchr(proposal->rule, ':');
            const bool has_host = proposal->op == OP_CONNECT && !proposal->withheld &&
                                  port > proposal->rule + 3 && strncmp(proposal->rule, "unix:", 5) != 0;
            const bool is_lookup = has_host && strcmp(port, ":0") == 0;
            if (is_lookup != (pass == 1))
                continue;
            const char *host =
                has_host ? copy_text(context, proposal->rule + 3, (size_t)(port - proposal->rule - 3)) : "";
            if (++*tally_of(context, &hosts, host) == 1 || !is_lookup)
                APPEND(context, &kept, *proposal);
        }
    }
    *proposals = kept;
}

string_list proposals_fold(struct context *context, const char *program, proposal_list *proposals)
{
    const string_list privates = proposals->count > 0 ? make_private(context, proposals) : (string_list){0};
    if (proposals->count == 0)
        return privates;
    struct folding folding = {context, safety_make(context), proposals};
    for (size_t i = 0; i < proposals->count; i++)
        withhold_secret(&folding.safety, &proposals->items[i]);
    drop_lookups(context, proposals);
    drop_needless(&folding);
    if (program != NULL)
        safety_note_input(&folding.safety, program, true);
    for (const struct proposal *proposal = proposals->items; proposal < proposals->items + proposals->count;
         proposal++)
        if (is_file_proposal(proposal) && (proposal->op == OP_READ || proposal->op == OP_EXEC))
            safety_note_input(&folding.safety, proposal->example, proposal->op == OP_EXEC);
    fold_data_folders(&folding);
    do
        drop_needless(&folding);
    while (fold_once(&folding));
    return privates;
}
