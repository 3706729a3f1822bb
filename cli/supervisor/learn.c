#include "cli/supervisor/learn.h"

#include "cli/base/tally.h"
#include "cli/profile/document.h"
#include "cli/profile/file_rule.h"
#include "cli/profile/path.h"
#include "cli/profile/pattern.h"
#include "cli/profile/source.h"
#include "cli/supervisor/fold.h"
#include "cli/supervisor/learned_text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROTECTION "the protection of the learned profile"
#define STAGING_SUFFIX ".partial-"

struct learner {
    struct context memory; /* for what is gathered, which any thread may add to under the reports' lock */
    const struct options *options;
    const char *path, *program; /* real paths */
    bool existed;
    bool updates; /* the file is one of the run's own profiles */
    mode_t mode;
    struct observations seen;
    struct tally known;          /* the questions in `seen` */
    uint64_t capabilities, kept; /* those that the run has used, and those that its profile keeps */
};

static const char *real_path(struct context *context, const char *name)
{
    struct resolved resolved;
    const char *path = path_absolute(context, NULL, NULL, name);
    return path != NULL && path_resolve(context, path, NULL, &resolved) ? resolved.real : path;
}

/* Returns what is wrong, or NULL. */
static const char *inspect(struct context *context, struct learner *learner, const struct profile *profile)
{
    struct stat status;
    const mode_t mask = umask(0);
    umask(mask);
    learner->existed = lstat(learner->path, &status) == 0;
    learner->mode = learner->existed ? status.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask;
    if (learner->existed ? !S_ISREG(status.st_mode) : errno != ENOENT)
        return learner->existed ? "it is not a regular file" : strerror(errno);
    for (size_t i = 0; i < profile->files.count; i++)
        learner->updates =
            learner->updates || strcmp(real_path(context, profile->files.items[i]), learner->path) == 0;
    return access(path_parent(context, learner->path), W_OK | X_OK) == 0 ? NULL : strerror(errno);
}

static void protect(struct context *context, const struct learner *learner, struct rules *rules)
{
    struct path_rule partial = {path_parent(context, learner->path), .remove = ACCESS_WRITE,
                                .origin.name = PROTECTION, .guard = true};
    APPEND(context, &partial.parts,
           format(context, "%s" STAGING_SUFFIX "*", pattern_escape(context, basename(learner->path))));
    APPEND(context, &rules->paths, partial);
    file_rule_protect(context, path_absolute(context, NULL, NULL, learner->options->learn), PROTECTION,
                      rules);
}

void learn_keep_variables(struct context *context, struct options *options)
{
    struct profile systemd = PROFILE_DEFAULTS;
    const char *name = "systemd";
    if (!profile_load(context, &(string_list){&name, 1, 1}, &systemd))
        context->error = NULL; /* a user's own profile of that name is no concern of this run */
    for (char **variable = environ; *variable != NULL; variable++) {
        const char *given = copy_text(context, *variable, strcspn(*variable, "="));
        for (size_t i = 0; i < systemd.entries.count; i++) {
            const struct entry *entry = &systemd.entries.items[i];
            if (entry->kind == ENTRY_ENV_KEEP && fnmatch(entry->text, given, 0) == 0)
                APPEND(context, &options->entries,
                       (struct entry){ENTRY_ENV_KEEP, .text = given, .origin.name = "--learn"});
        }
    }
}

struct learner *learn_open(struct context *context, const struct options *options,
                           const struct profile *profile, const char *program, struct plan *plan)
{
    struct learner *learner = allocate(context, sizeof *learner);
    *learner = (struct learner){
        .options = options, .path = real_path(context, options->learn), .kept = plan->capabilities};
    if (learner->path == NULL ||
        (program != NULL && (learner->program = real_path(context, program)) == NULL))
        return NULL;
    const char *problem =
        options->from != NULL && strcmp(real_path(context, options->from), learner->path) == 0
            ? "it is the audit log"
            : inspect(context, learner, profile);
    if (problem != NULL) {
        set_error(context, NULL, "cannot write the learned profile to %s: %s", options->learn, problem);
        return NULL;
    }
    protect(context, learner, &plan->rules);
    plan->capabilities = UINT64_MAX;
    return learner;
}

void learn_need(struct learner *learner, const struct unmet_need *need)
{
    struct context *memory = &learner->memory;
    struct context scratch = {0};
    const struct question *question = &need->question;
    const char *key = format(&scratch, "%u %s", question->op,
                             proposal_literal(&scratch, question->target, question->length));
    if (++*tally_of(memory, &learner->known, key) == 1) {
        struct unmet_need copy = *need;
        copy.question.target = copy_text(memory, question->target, question->length);
        copy.denied_by = need->denied_by != NULL ? format(memory, "%s", need->denied_by) : NULL;
        APPEND(memory, &learner->seen, copy);
    }
    context_free(&scratch);
}

void learn_capabilities(struct learner *learner, uint64_t capabilities)
{
    learner->capabilities |= capabilities;
}

static struct learned conclude(struct context *context, const struct learner *learner, bool failed)
{
    struct learned learned = {learner->options, proposals_make(context, &learner->seen),
                              .capabilities = learner->capabilities & ~learner->kept, .failed = failed};
    learned.privates = proposals_fold(context, learner->program, &learned.proposals);
    if (((learner->capabilities | learner->kept) >> CAP_DAC_OVERRIDE & 1) != 0)
        learned.capabilities &= ~(UINT64_C(1) << CAP_DAC_READ_SEARCH);
    return learned;
}

/* The file is read again, since its owner may have edited it during the run. */
static const char *updated_text(struct context *context, const struct learner *learner,
                                const struct learned *learned)
{
    text_buffer old = {0};
    struct context *scratch = allocate(context, sizeof *scratch); /* it takes the parser's errors */
    return read_regular_file(context, learner->path, DOCUMENT_MAX_SIZE, &old, NULL) == NULL &&
                   strlen(old.items) == old.count
               ? learned_update(scratch, learned, old.items)
               : NULL;
}

/* Returns the name of a complete file beside the profile, or NULL with errno set. */
static const char *write_partial(struct context *context, const struct learner *learner, const char *text)
{
    char *name = format(context, "%s" STAGING_SUFFIX "XXXXXX", learner->path);
    const int fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    const bool written = write_text(fd, text) && fchmod(fd, learner->mode) == 0 && fsync(fd) == 0;
    const int error = errno;
    close(fd);
    if (!written)
        unlink(name);
    errno = error;
    return written ? name : NULL;
}

bool learn_write(struct context *context, struct learner *learner, bool failed, bool last)
{
    const char *shown = printable(context, learner->options->learn);
    if (!last)
        fprintf(stderr, "lzbox: daemons remain; %s will be complete when the last has ended\n", shown);
    if (!last && learner->existed)
        return true;
    const struct learned learned = conclude(context, learner, failed);
    const char *updated = learner->updates ? updated_text(context, learner, &learned) : NULL;
    const char *partial =
        write_partial(context, learner, updated != NULL ? updated : learned_text(context, &learned));
    if (partial != NULL && learner->updates && updated == NULL)
        return FAIL(context, NULL,
                    "cannot add to the lists of %s, so it stays as it is; what was learned is in %s",
                    learner->options->learn, partial);
    if (partial != NULL && failed && learner->existed) {
        fprintf(stderr, "lzbox: the run failed, so %s stays as it is; what was learned is in %s\n", shown,
                printable(context, partial));
        return true;
    }
    return (partial != NULL && rename(partial, learner->path) == 0) ||
           FAIL(context, NULL, "cannot write the learned profile to %s: %s", learner->options->learn,
                strerror(errno));
}
