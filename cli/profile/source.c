#include "cli/profile/source.h"

#include "cli/profile/document.h"
#include "cli/profile/path.h"
#include "cli/profile/suggestion.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".yaml"
#define SHIPPED_FOLDER "<built-in>/" /* how messages name the place of a shipped profile */

static size_t stem_length(const char *name)
{
    const size_t length = strlen(name);
    const size_t suffix = strlen(SUFFIX);
    return length > suffix && strcmp(name + length - suffix, SUFFIX) == 0 ? length - suffix : length;
}

/* A dangling link counts, so that it is reported rather than passed over for another profile. */
static bool exists(const char *path)
{
    return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static const char *real_path(struct context *context, const char *path)
{
    struct resolved resolved;
    return path_resolve(context, path, NULL, &resolved) ? resolved.real : path;
}

static bool read_file(struct context *context, const char *name, const struct origin *place,
                      struct source *source)
{
    const char *path = path_absolute(context, place, NULL, name);
    if (path == NULL)
        return false;
    text_buffer text = {0};
    const int fd = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    const bool read = fd >= 0 && append_file(context, &text, fd, DOCUMENT_MAX_SIZE);
    const int error = errno;
    if (fd >= 0)
        close(fd);
    if (!read)
        return FAIL(context, place, "cannot read the profile %s: %s", name, strerror(error));

    /* A profile that comes down a pipe has no folder of its own. */
    const char *real = real_path(context, path);
    const char *folder = path_below(real, "/proc/self") != NULL ? NULL : path_parent(context, real);
    *source = (struct source){{.name = name, .folder = folder}, path, real, text.items, text.count};
    return true;
}

static bool find_shipped(struct context *context, const char *name, const char *stem,
                         const struct origin *place, struct source *source)
{
    struct suggestion suggestion = {.wrong = stem};
    for (const struct shipped_profile *shipped = shipped_profiles; shipped->name != NULL; shipped++) {
        if (strcmp(shipped->name, stem) == 0) {
            const char *label = format(context, SHIPPED_FOLDER "%s" SUFFIX, stem);
            *source = (struct source){
                {.name = label, .folder = "/"}, NULL, label, shipped->text, strlen(shipped->text)};
            return true;
        }
        suggestion_offer(&suggestion, shipped->name);
    }
    return FAIL(context, place, "no profile '%s' in ~/" USER_FOLDER " or built in (for a file, write ./%s)%s",
                name, name, suggestion_hint(context, &suggestion));
}

static bool find_named(struct context *context, const char *name, const struct source *from,
                       const struct origin *place, struct source *source)
{
    const char *stem = copy_text(context, name, stem_length(name));
    const char *home = home_folder();
    if (home != NULL) {
        const char *path = format(context, "%s/" USER_FOLDER "/%s" SUFFIX, home, stem);
        /* A user's nginx.yaml that includes nginx builds on the shipped one. */
        if (exists(path) && (from == NULL || strcmp(from->identity, real_path(context, path)) != 0))
            return read_file(context, path, place, source);
    }
    return find_shipped(context, name, stem, place, source);
}

const char *source_lasting_name(struct context *context, const char *name)
{
    const bool is_file = strchr(name, '/') != NULL || (name[stem_length(name)] != '\0' && exists(name));
    const char *path = is_file && *name != '~' ? path_absolute(context, NULL, NULL, name) : NULL;
    return path != NULL ? path : name;
}

bool source_find(struct context *context, const char *name, const struct source *from,
                 const struct origin *place, struct source *source)
{
    const char *home = strncmp(name, "~/", 2) == 0 ? home_folder() : NULL;
    if (home != NULL)
        return read_file(context, path_join(context, home, name + 2), place, source);

    const char *folder = from != NULL ? from->origin.folder : NULL;
    const char *relative = strncmp(name, "./", 2) == 0 ? name + 2 : name;
    const char *path = folder == NULL || *name == '/' ? name : path_join(context, folder, relative);
    if (strchr(name, '/') != NULL)
        return read_file(context, path, place, source);
    const bool may_be_file = name[stem_length(name)] != '\0' && (from == NULL || folder != NULL);
    if (may_be_file && exists(path))
        return read_file(context, path, place, source);
    return find_named(context, name, from, place, source);
}

bool source_is_shipped(const struct origin *origin)
{
    return origin->line != 0 && strncmp(origin->name, SHIPPED_FOLDER, strlen(SHIPPED_FOLDER)) == 0;
}
