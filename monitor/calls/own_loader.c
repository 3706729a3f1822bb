/* Remembers the process's ELF loader, and opens it again. See own_loader.h. */
#include "monitor/calls/own_loader.h"

#include "monitor/calls/handlers.h"
#include "monitor/paths/name_map.h"
#include "monitor/reports/decision.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <fcntl.h>
#include <unistd.h>

/* These are set before the program runs. Afterwards `known` can only become NULL. */
static const struct code_name *_Atomic known;
static char known_text[96];
static struct timespec changed;

void own_loader_keep(const char *text, int32_t fd, const struct code_name *name)
{
    struct stat status = {0};
    if (name == NULL || text[0] != '/' || format(known_text, sizeof known_text, "%s", text) != strlen(text) ||
        AS_MONITOR(SYS_fstat, fd, &status) < 0)
        return;
    changed = status.st_ctim;
    known = name;
}

static bool is_same(const struct code_name *name, int32_t dir, const char *path)
{
    struct stat status = {0};
    return AS_MONITOR(SYS_newfstatat, dir, path, &status, AT_EMPTY_PATH) == 0 &&
           status.st_dev == name->device && status.st_ino == name->inode &&
           status.st_ctim.tv_sec == changed.tv_sec && status.st_ctim.tv_nsec == changed.tv_nsec;
}

/* The links in `text` may lead anywhere by now, so what is opened is a name that the sandbox may read and
 * cannot replace. The process may have become another user, whom the file's mode denies. */
bool own_loader_open(const char *text, struct pin *pin)
{
    const struct code_name *name = known;
    const struct open_how how = {O_RDONLY | O_NONBLOCK | O_NOCTTY, .resolve = RESOLVE_NO_SYMLINKS};
    if (name == NULL || paths_are_virtual() || strcmp(text, known_text) != 0 ||
        !is_fixed_name(name->path, strlen(name->path)) || !is_same(name, AT_FDCWD, text) ||
        AS_MONITOR(SYS_faccessat2, AT_FDCWD, text, X_OK, AT_EACCESS) < 0 ||
        open_own(pin, AT_FDCWD, name->path, how) < 0)
        return false;
    if (is_same(name, pin->fd, ""))
        return true;
    pin_drop(pin);
    return false;
}

/* The ruleset may take away the right to execute the loader. */
int64_t sys_landlock_restrict_self(const struct call *call)
{
    known = NULL;
    return pass(call);
}
