#include "cli/supervisor/fold_safety.h"

#include "cli/profile/path.h"
#include "cli/profile/pattern.h"
#include "runtime/string.h"

#include <dirent.h>
#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>

#define MATCHES_ANY(text, patterns, flags) matches_any(text, patterns, COUNT_OF(patterns), flags)

/* clang-format off */
static const char *const shared_folders[] = {
    "/*", "/home/*", "/var/*", "/usr/*", "/usr/local/*", "/mnt/*", "/media/*", "/run/user", "/run/user/*",
    "/etc/ssh", "/etc/ssl", "/etc/security", "/etc/default", "/etc/systemd", "/dev/shm",
};
static const char *const shared_in_home[] = {".config", ".cache", ".local/share", ".local/state"};
static const char *const never_folded[] = {"/proc", "/sys", "/dev"};
static const char *const never_folded_to_write[] = {"/etc", "/usr", "/boot"};
static const char *const secret_names[] = {
    ".ssh", ".gnupg", ".aws", ".kube", ".docker", ".netrc", ".env", ".git-credentials", "shadow", "private",
    "*.key", "id_*",
};
static const char *const code_names[] = {
    "*.so", "*.so.*", "*.py", "*.pyc", "*.js", "*.[cm]js", "*.rb", "*.php", "*.pl", "*.lua", "*.sh", "*.jar", "*.class",
};
/* clang-format on */

static bool matches_any(const char *text, const char *const *patterns, size_t count, int flags)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, FNM_PATHNAME | flags) == 0)
            return true;
    return false;
}

struct safety safety_make(struct context *context)
{
    static const char *const names[] = {"/etc/shadow", "/etc/gshadow", "/root/.ssh", ".ssh", ".gnupg"};
    struct safety safety = {.context = context};
    struct resolved resolved;
    const char *home = home_folder();
    safety.home = home != NULL && path_resolve(context, home, NULL, &resolved) ? resolved.real : "/root";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = names[i][0] == '/' ? names[i] : path_join(context, safety.home, names[i]);
        APPEND(context, &safety.secrets, path_resolve(context, path, NULL, &resolved) ? resolved.real : path);
    }
    return safety;
}

static void note_with_folders(struct context *context, struct tally *tally, const char *path)
{
    while (++*tally_of(context, tally, path) == 1)
        path = path_parent(context, path);
}

void safety_note_input(struct safety *safety, const char *path, bool executed)
{
    note_with_folders(safety->context, &safety->inputs, path);
    if (executed || MATCHES_ANY(basename(path), code_names, 0))
        note_with_folders(safety->context, &safety->code, path);
}

static bool reaches(struct context *context, const struct proposal *proposal, const char *path)
{
    if (!proposal->has_wildcard)
        return path_below(path, proposal->example) != NULL;
    return fnmatch(pattern_decode(context, proposal->rule), path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

bool safety_gives_secret(const struct safety *safety, const struct proposal *proposal)
{
    struct context scratch = {0};
    bool gives = false;
    for (size_t i = 0; i < safety->secrets.count && !gives; i++)
        gives = path_below(proposal->example, safety->secrets.items[i]) != NULL ||
                (proposal->op != OP_LIST && reaches(&scratch, proposal, safety->secrets.items[i]));
    context_free(&scratch);
    return gives;
}

bool safety_is_shared(const struct safety *safety, const char *folder)
{
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(shared_in_home); i++)
        if (path_below(path_join(safety->context, safety->home, shared_in_home[i]), folder) != NULL)
            return true;
    return MATCHES_ANY(folder, shared_folders, 0) ||
           (stat(folder, &status) == 0 && (status.st_mode & S_ISVTX) != 0);
}

static bool search_for_secret(struct context *context, const char *folder)
{
    FTS *tree = fts_open((char *const[]){format(context, "%s", folder), NULL},
                         FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (tree == NULL)
        return true;
    bool found = false;
    for (const FTSENT *entry; !found && (entry = fts_read(tree)) != NULL;)
        found = MATCHES_ANY(entry->fts_name, secret_names, 0);
    fts_close(tree);
    return found;
}

static bool may_hold_secret(struct safety *safety, const char *folder)
{
    uint64_t *answer = tally_of(safety->context, &safety->with_secret, folder);
    if (*answer == 0)
        *answer = search_for_secret(safety->context, folder) ? 2 : 1;
    return *answer == 2;
}

static bool belongs_to_system(enum operation op, const char *folder)
{
    return (MATCHES_ANY(folder, never_folded, FNM_LEADING_DIR) && path_below(folder, "/dev/shm") == NULL) ||
           (op == OP_WRITE && MATCHES_ANY(folder, never_folded_to_write, FNM_LEADING_DIR));
}

bool safety_allows_folder(struct safety *safety, const struct proposal *proposal, bool is_data_folder)
{
    const char *folder = proposal->example;
    if (proposal->op == OP_WRITE && tally_has(is_data_folder ? &safety->code : &safety->inputs, folder))
        return false;
    return !belongs_to_system(proposal->op, folder) && !safety_is_shared(safety, folder) &&
           !safety_gives_secret(safety, proposal) && !may_hold_secret(safety, folder);
}

bool safety_allows_pattern(const struct safety *safety, const struct proposal *proposal)
{
    struct context scratch = {0};
    const char *folder = path_parent(&scratch, proposal->example);
    const char *pattern = pattern_decode(&scratch, basename(proposal->rule));
    bool allowed = !belongs_to_system(proposal->op, folder) && !safety_gives_secret(safety, proposal);
    DIR *names = allowed ? opendir(folder) : NULL;
    for (const struct dirent *entry; names != NULL && allowed && (entry = readdir(names)) != NULL;) {
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        /* A numbered folder may hold files that the program made in an earlier run and only read in this one.
         */
        const struct tally *closed = entry->d_type == DT_DIR ? &safety->code : &safety->inputs;
        allowed =
            !MATCHES_ANY(entry->d_name, secret_names, 0) &&
            (proposal->op != OP_WRITE || !tally_has(closed, path_join(&scratch, folder, entry->d_name)));
    }
    if (names != NULL)
        closedir(names);
    context_free(&scratch);
    return allowed;
}
