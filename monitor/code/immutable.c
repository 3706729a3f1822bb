/* The conditions under which code stays mapped from its file. See immutable.h. */
#include "monitor/code/immutable.h"

#include "abi/file_systems.h"
#include "abi/settings.h"
#include "monitor/reports/decision.h"
#include "runtime/string.h"

/* The program may have had a newer file open for writing, by a name that is gone. */
static bool is_older_than_sandbox(const struct timespec *changed)
{
    /* A file system that keeps no fractions may round down by two seconds. */
    const int64_t seconds = changed->tv_sec + (changed->tv_nsec == 0 ? 2 : 0);
    return seconds < settings.started / 1000000000 ||
           (seconds == settings.started / 1000000000 && changed->tv_nsec < settings.started % 1000000000);
}

/* The change time tells a file by any name and through any mount, which its device and inode do not: an
 * overlay shows other numbers than its layer. */
static bool is_inherited_to_write(const struct timespec *changed)
{
    for (uint32_t i = 0; i < settings.inherited_count; i++)
        if ((uint64_t)settings.inherited[i] == (uint64_t)changed->tv_sec * 1000000000 + changed->tv_nsec)
            return true;
    return false;
}

/* The program may have been sent a writable descriptor of a log or a database. On tmpfs it can turn that into
 * an ELF file by stores through a shared mapping, which leave the change time alone. But it can change
 * neither the mode nor the name without a trace. */
static bool is_meant_as_code(const struct code_file *file)
{
    bool library = false;
    for (const char *at = file->name; *at != '\0'; at++)
        library = *at != '/' && (library || (strncmp(at, ".so", 3) == 0 && (at[3] == '\0' || at[3] == '.')));
    return library || (file->status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
}

static bool mode_forbids_writing(const struct stat *status)
{
    const uint32_t owner = status->st_uid;
    return !settings.privileged && owner != settings.uids[0] && owner != settings.uids[1] &&
           owner != settings.uids[2] && (status->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool is_immutable(const struct code_file *file)
{
    const struct stat *status = &file->status;
    if (file->open_to_write || file->name_length < 0 || status->st_nlink == 0 ||
        !file_system_is_local(file->file_system) || !is_older_than_sandbox(&status->st_ctim) ||
        is_inherited_to_write(&status->st_ctim) || !is_meant_as_code(file))
        return false;
    const uint32_t access = access_of(file->name, file->name_length, true);
    /* The rules speak for a file only if it has one name, and no write rule covers that. A rule that takes
     * the right away again does not cover other spellings where the file system folds case. */
    return (access & ACCESS_ALIASED) == 0 &&
           (mode_forbids_writing(status) ||
            (status->st_nlink == 1 &&
             (access & (ACCESS_READ | ACCESS_WRITE | ACCESS_MOVABLE)) == ACCESS_READ));
}
