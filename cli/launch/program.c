#include "cli/launch/program.h"

#include "cli/profile/environment.h"
#include "cli/profile/file_rule.h"
#include "cli/profile/path.h"
#include "policy/advice.h"
#include "scanner/elf.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FALLBACK_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define SCRIPT_HEAD 256 /* as much of a #! line as the kernel reads */
#define MAX_FILES 16    /* more than any chain of interpreters that the kernel would follow */

/* 0, or the errno that execve would give. */
static int check_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

static int search(struct context *context, const char *name, char *const *environment, const char **path)
{
    *path = name;
    if (*name == '\0' || strchr(name, '/') != NULL)
        return check_executable(name);
    const char *folders = environment_get(environment, "PATH");
    int result = ENOENT;
    for (char *rest = format(context, "%s", folders != NULL ? folders : FALLBACK_PATH); rest != NULL;) {
        const char *folder = strsep(&rest, ":");
        *path = path_join(context, *folder != '\0' ? folder : ".", name);
        const int error = check_executable(*path);
        if (error == 0)
            return 0;
        /* A folder that cannot be searched says nothing about the program. */
        if (error == EACCES && access(*path, F_OK) == 0)
            result = EACCES;
    }
    return result;
}

static bool is_32_bit(const char *path)
{
    Elf64_Ehdr header;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    const bool found = read(fd, &header, sizeof header) == sizeof header && elf_is_32_bit(&header);
    close(fd);
    return found;
}

int program_find(struct context *context, const char *name, char *const *environment, const char **path)
{
    const int error = search(context, name, environment, path);
    if (error == 0 && !is_32_bit(*path))
        return 0;
    const bool searched = error == ENOENT && strchr(name, '/') == NULL;
    set_error(context, NULL, "cannot run %s: %s", name,
              error == 0 ? ADVICE_32_BIT
              : searched ? "not found on the sandbox's PATH"
                         : strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static size_t read_at(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    const ssize_t length = pread((int)self->source, buffer, size, (off_t)position);
    return length > 0 ? (size_t)length : 0;
}

static void add_loader(struct context *context, const struct reader *file, string_list *needed)
{
    struct elf_file elf;
    char loader[PATH_MAX];
    const int32_t length = elf_parse(file, &elf) ? elf_interpreter(&elf, loader, sizeof loader) : 0;
    if (length > 0)
        APPEND(context, needed, copy_text(context, loader, (size_t)length));
}

/* The first word that is neither an option, such as -S, nor an assignment. */
static const char *env_command(char **words)
{
    const char *word = NULL;
    bool is_operand = false;
    while ((word = strtok_r(NULL, " \t", words)) != NULL) {
        if (!is_operand && strncmp(word, "-S", 2) == 0)
            word += 2;
        if (!is_operand && *word != '\0' && *word != '-' && strchr(word, '=') == NULL)
            break;
        is_operand = !is_operand && (strcmp(word, "-u") == 0 || strcmp(word, "-C") == 0);
    }
    return word;
}

static void add_interpreter(struct context *context, char *line, char *const *environment,
                            string_list *needed)
{
    char *words = NULL;
    const char *interpreter = strtok_r(line, " \t", &words);
    if (interpreter == NULL)
        return;
    APPEND(context, needed, interpreter);
    const char *command = strcmp(basename(interpreter), "env") == 0 ? env_command(&words) : NULL;
    const char *path = NULL;
    if (command != NULL && search(context, command, environment, &path) == 0)
        APPEND(context, needed, path);
}

static void add_needs(struct context *context, const char *path, char *const *environment,
                      string_list *needed)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return;
    const struct reader file = {read_at, (uint64_t)fd};
    char head[SCRIPT_HEAD + 1] = "";
    if (read_at(&file, 0, head, SCRIPT_HEAD) > 2 && strncmp(head, "#!", 2) == 0)
        add_interpreter(context, copy_text(context, head + 2, strcspn(head + 2, "\n")), environment, needed);
    else
        add_loader(context, &file, needed);
    close(fd);
}

/* The names of interpreters come from the program's file, and an exec rule also grants reading. So only a
 * file that can be executed gets one. The monitor reports what is wrong with any other file when it loads the
 * program. */
bool program_add_rules(struct context *context, const char *path, char *const *environment,
                       struct rules *rules)
{
    const struct path_rule rule = {.grant_here = RIGHTS_EXEC, .origin.name = "the rule that PROGRAM implies"};
    string_list needed = {0};
    APPEND(context, &needed, path);
    for (size_t i = 0; i < needed.count && i < MAX_FILES; i++) {
        if (check_executable(needed.items[i]) != 0)
            continue;
        const char *absolute = path_absolute(context, &rule.origin, NULL, needed.items[i]);
        if (absolute == NULL || !file_rule_add_literal(context, absolute, rule, rules))
            return false;
        add_needs(context, needed.items[i], environment, &needed);
    }
    return true;
}
