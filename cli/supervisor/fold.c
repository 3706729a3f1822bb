#include "cli/supervisor/fold.h"

#include "cli/profile/path.h"
#include "cli/profile/pattern.h"
#include "runtime/string.h"

#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SIBLINGS_LEAST 3
#define SEARCHED_MOST 20000 /* names below a folder; a larger one is not folded */

/* clang-format off */
static const char *const shared_folders[] = {
    "/*", "/home/*", "/var/*", "/usr/*", "/usr/local/*", "/mnt/*", "/media/*", "/run/user", "/run/user/*",
    "/etc/ssh", "/etc/ssl", "/etc/security", "/etc/default", "/etc/systemd",
};
static const char *const shared_in_home[] = {".config", ".cache", ".local/share", ".local/state"};
static const char *const never_folded[] = {"/proc", "/sys", "/dev"};
static const char *const never_folded_to_write[] = {"/etc", "/usr", "/boot"};
static const char *const secret_names[] = {
    ".ssh", ".gnupg", ".aws", ".kube", ".docker", ".netrc", ".env", ".git-credentials", "shadow", "private",
    "*.key", "id_*",
};
/* clang-format on */

struct folding {
    struct context *context;
    const char *program;
    const char *home;    /* its real path, or "/root" */
    string_list secrets; /* paths */
    proposal_list *proposals;
};

static bool is_file_proposal(const struct proposal *proposal)
{
    return operation_right(proposal->op) != 0;
}

static bool reaches(struct context *context, const struct proposal *proposal, const char *path)
{
    if (!proposal->has_wildcard)
        return path_below(path, proposal->example) != NULL;
    return fnmatch(pattern_decode(context, proposal->rule), path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

static bool gives_secret(const struct folding *folding, const struct proposal *proposal)
{
    for (size_t i = 0; i < folding->secrets.count; i++)
        if (path_below(proposal->example, folding->secrets.items[i]) != NULL ||
            (proposal->op != OP_LIST && reaches(folding->context, proposal, folding->secrets.items[i])))
            return true;
    return false;
}

static bool matches_any(const char *text, const char *const *patterns, size_t count, int flags)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, FNM_PATHNAME | flags) == 0)
            return true;
    return false;
}

static bool is_shared(const struct folding *folding, const char *folder)
{
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(shared_in_home); i++)
        if (path_below(path_join(folding->context, folding->home, shared_in_home[i]), folder) != NULL)
            return true;
    return matches_any(folder, shared_folders, COUNT_OF(shared_folders), 0) ||
           (stat(folder, &status) == 0 && (status.st_mode & S_ISVTX) != 0);
}

static bool may_hold_secret(struct context *context, const char *folder)
{
    FTS *tree = fts_open((char *const[]){format(context, "%s", folder), NULL},
                         FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (tree == NULL)
        return true;
    bool found = false;
    size_t searched = 0;
    for (const FTSENT *entry; !found && (entry = fts_read(tree)) != NULL;)
        found = ++searched > SEARCHED_MOST ||
                matches_any(entry->fts_name, secret_names, COUNT_OF(secret_names), 0);
    fts_close(tree);
    return found;
}

/* What the run only read or executed must not become writable. */
static bool holds_input(const struct folding *folding, const char *folder)
{
    for (size_t i = 0; i < folding->proposals->count; i++) {
        const struct proposal *proposal = &folding->proposals->items[i];
        if ((proposal->op == OP_READ || proposal->op == OP_EXEC) &&
            path_below(proposal->example, folder) != NULL)
            return true;
    }
    return path_below(folding->program, folder) != NULL;
}

static bool is_safe(const struct folding *folding, const struct proposal *proposal)
{
    const char *folder = proposal->example;
    if (proposal->op == OP_WRITE &&
        (holds_input(folding, folder) ||
         matches_any(folder, never_folded_to_write, COUNT_OF(never_folded_to_write), FNM_LEADING_DIR)))
        return false;
    return !matches_any(folder, never_folded, COUNT_OF(never_folded), FNM_LEADING_DIR) &&
           !is_shared(folding, folder) && !gives_secret(folding, proposal) &&
           !may_hold_secret(folding->context, folder);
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

/* A name with a pattern in it counts as covered by the same pattern above it. */
static bool is_covered(const struct folding *folding, const struct proposal *proposal)
{
    static const enum operation covering[] = {OP_READ, OP_WRITE, OP_EXEC};
    for (const char *rule = proposal->rule;; rule = path_parent(folding->context, rule)) {
        for (size_t i = 0; i < COUNT_OF(covering); i++)
            if (implies(covering[i], proposal->op) &&
                (rule != proposal->rule || covering[i] != proposal->op) &&
                is_proposed(folding->proposals, covering[i], rule))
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
        const bool repeated = proposal > proposals->items && compare_proposals(proposal - 1, proposal) == 0;
        if (!repeated &&
            (proposal->withheld || !is_file_proposal(proposal) || !is_covered(folding, proposal)))
            APPEND(folding->context, &kept, *proposal);
    }
    *proposals = kept;
}

static bool fold_siblings(const struct folding *folding, struct proposal *first, size_t count)
{
    if (count < SIBLINGS_LEAST || first->withheld || (first->op != OP_READ && first->op != OP_WRITE))
        return false;
    const char *folder = path_parent(folding->context, first->example);
    const struct proposal folded = {first->op, path_parent(folding->context, first->rule), folder,
                                    .note = format(folding->context, "for %zu names in it", count)};
    if (strcmp(folded.rule, proposal_literal(folding->context, folder, strlen(folder))) != 0 ||
        !is_safe(folding, &folded))
        return false;
    for (size_t i = 0; i < count; i++)
        first[i] = folded;
    return true;
}

static bool fold_once(const struct folding *folding)
{
    bool changed = false;
    const struct proposal *end = folding->proposals->items + folding->proposals->count;
    for (struct proposal *first = folding->proposals->items, *next = first; first < end; first = next) {
        while (next < end && compare_folders(first, next) == 0)
            next++;
        changed = fold_siblings(folding, first, (size_t)(next - first)) || changed;
    }
    return changed;
}

static void find_secrets(struct folding *folding)
{
    static const char *const names[] = {"/etc/shadow", "/etc/gshadow", "/root/.ssh", ".ssh", ".gnupg"};
    struct resolved resolved;
    const char *home = home_folder();
    folding->home =
        home != NULL && path_resolve(folding->context, home, NULL, &resolved) ? resolved.real : "/root";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path =
            names[i][0] == '/' ? names[i] : path_join(folding->context, folding->home, names[i]);
        APPEND(folding->context, &folding->secrets,
               path_resolve(folding->context, path, NULL, &resolved) ? resolved.real : path);
    }
}

static void weigh(const struct folding *folding, struct proposal *proposal)
{
    if (!is_file_proposal(proposal) || proposal->withheld)
        return;
    proposal->withheld = gives_secret(folding, proposal);
    if (proposal->withheld)
        proposal->note = "this would give away secrets";
    else if (proposal->op == OP_WRITE &&
             (strcmp(proposal->example, "/tmp") == 0 || strcmp(proposal->example, "/var/tmp") == 0))
        proposal->note = "all of it, for a file without a name or a link; consider a TMPDIR of its own";
}

void proposals_fold(struct context *context, const char *program, proposal_list *proposals)
{
    struct folding folding = {context, program, .proposals = proposals};
    if (proposals->count == 0)
        return;
    find_secrets(&folding);
    for (size_t i = 0; i < proposals->count; i++)
        weigh(&folding, &proposals->items[i]);
    do
        drop_needless(&folding);
    while (fold_once(&folding));
}
