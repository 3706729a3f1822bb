#include "cli/supervisor/learn.h"

#include "cli/base/tally.h"
#include "cli/profile/file_rule.h"
#include "cli/profile/path.h"
#include "cli/profile/pattern.h"
#include "cli/supervisor/fold.h"
#include "cli/supervisor/learned_text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROTECTION "the protection of the learned profile"
#define STAGING_SUFFIX ".partial-"

struct learner {
    struct context *context;
    const struct options *options;
    const char *path, *program; /* real paths */
    bool existed;
    mode_t mode;
    struct observations seen;
    struct tally known;    /* the questions in `seen` */
    uint64_t capabilities; /* those that the run has used */
};

static const char *real_path(struct context *context, const char *name)
{
    struct resolved resolved;
    const char *path = path_absolute(context, NULL, NULL, name);
    return path != NULL && path_resolve(context, path, NULL, &resolved) ? resolved.real : path;
}

/* Returns what is wrong, or NULL. */
static const char *inspect(struct learner *learner, const struct profile *profile)
{
    struct stat status;
    const mode_t mask = umask(0);
    umask(mask);
    learner->existed = lstat(learner->path, &status) == 0;
    learner->mode = learner->existed ? status.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask;
    if (learner->existed ? !S_ISREG(status.st_mode) : errno != ENOENT)
        return learner->existed ? "it is not a regular file" : strerror(errno);
    for (size_t i = 0; i < profile->files.count; i++)
        if (strcmp(real_path(learner->context, profile->files.items[i]), learner->path) == 0)
            return "the learned profile would include itself; choose another name";
    return access(path_parent(learner->context, learner->path), W_OK | X_OK) == 0 ? NULL : strerror(errno);
}

static void protect(const struct learner *learner, struct rules *rules)
{
    struct context *context = learner->context;
    struct path_rule partial = {path_parent(context, learner->path), .remove = ACCESS_WRITE,
                                .origin.name = PROTECTION, .guard = true};
    APPEND(context, &partial.parts,
           format(context, "%s" STAGING_SUFFIX "*", pattern_escape(context, basename(learner->path))));
    APPEND(context, &rules->paths, partial);
    file_rule_protect(context, path_absolute(context, NULL, NULL, learner->options->learn), PROTECTION,
                      rules);
}

struct learner *learn_open(struct context *context, const struct options *options,
                           const struct profile *profile, const char *program, struct rules *rules)
{
    struct learner *learner = allocate(context, sizeof *learner);
    *learner = (struct learner){context, options, real_path(context, options->learn),
                                .program = real_path(context, program)};
    if (learner->path == NULL || learner->program == NULL)
        return NULL;
    const char *problem = inspect(learner, profile);
    if (problem != NULL) {
        set_error(context, NULL, "cannot write the learned profile to %s: %s", options->learn, problem);
        return NULL;
    }
    protect(learner, rules);
    return learner;
}

static bool is_new(struct learner *learner, const struct record *record)
{
    struct context scratch = {0};
    const char *key =
        format(&scratch, "%u %s", record->op, proposal_literal(&scratch, record->target, record->length));
    const bool first = ++*tally_of(learner->context, &learner->known, key) == 1;
    context_free(&scratch);
    return first;
}

void learn_note(struct learner *learner, const struct record *record, uint64_t capabilities)
{
    struct context *context = learner->context;
    learner->capabilities |= capabilities;
    if (record->outcome == OUTCOME_PERMITTED && is_new(learner, record))
        APPEND(context, &learner->seen, need_from(context, record));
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
    proposal_list proposals = proposals_make(context, &learner->seen);
    proposals_fold(context, learner->program, &proposals);
    const char *partial =
        write_partial(context, learner, learned_text(context, learner->options, &proposals, failed));
    if (partial != NULL && failed && learner->existed) {
        fprintf(stderr, "lzbox: the run failed, so %s stays as it is; what was learned is in %s\n", shown,
                printable(context, partial));
        return true;
    }
    return (partial != NULL && rename(partial, learner->path) == 0) ||
           FAIL(context, NULL, "cannot write the learned profile to %s: %s", learner->options->learn,
                strerror(errno));
}
