/* Opens and checks the program as the kernel would, and follows `#!` lines. The kernel is never given the
 * program: it runs the monitor's image again, and the descriptor that was checked goes along. See exec.h. */
#include "monitor/calls/exec.h"

#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/calls/exec_obstacles.h"
#include "monitor/calls/handlers.h"
#include "monitor/calls/handover.h"
#include "monitor/calls/mdwe.h"
#include "monitor/calls/own_loader.h"
#include "monitor/calls/robust.h"
#include "monitor/calls/seccomp.h"
#include "monitor/code/readers.h"
#include "monitor/code/rewrite.h"
#include "monitor/core/file_limit.h"
#include "monitor/paths/held_file.h"
#include "monitor/plugins/plugin.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCRIPT_HEAD 256      /* as in the kernel */
#define EXECVE_CHECK 0x10000 /* AT_EXECVE_CHECK, of Linux 6.14 */
#define SCRIPTS_MAX 5
#define FILENAME_SIZE (PATH_MAX + 32)
#define ARGUMENTS_MAX (6 << 17) /* their pointers alone would be more than the kernel takes */

/* Under the visible key, since the kernel reads the program's own strings in the same call. */
struct vectors {
    char monitor[DESCRIPTOR_PATH_SIZE];
    bool named_by_file;
    char empty; /* argv[0], if the program gives none */
    char heads[SCRIPTS_MAX + 1][SCRIPT_HEAD + 1];
    char filename[FILENAME_SIZE];
    const struct filter_stack *filters; /* as they were when room was made for them */
    char *variable;                     /* the handover, which lies after the pointers */
    uint64_t before[2 * SCRIPTS_MAX];   /* room for interpreters and their arguments */
    uint64_t pointers[];                /* argv and envp */
};
_Static_assert(offsetof(struct vectors, pointers) ==
                   offsetof(struct vectors, before) + sizeof(uint64_t[2 * SCRIPTS_MAX]),
               "argv grows into `before`");

/* The kernel never runs the program's file, so it has to be asked whether it would: the program may have
 * taken the right away with a Landlock ruleset of its own. Since Linux 6.8 execveat opens the file before it
 * reads `argv`. That pointer is a kernel address here, so the call always fails. */
static int64_t kernel_would_run(int32_t fd)
{
    const int64_t result = AS_MONITOR(SYS_execveat, fd, "", -PAGE, NULL, AT_EMPTY_PATH);
    return result == -EACCES || result == -ETXTBSY ? result : 0;
}

static int64_t open_again(struct pin *pin, const char *path, struct open_how how, const struct stat *checked)
{
    struct stat opened = {0};
    const int64_t result = open_own(pin, AT_FDCWD, path, how);
    if (result < 0 || (AS_MONITOR(SYS_fstat, pin->fd, &opened) == 0 && opened.st_dev == checked->st_dev &&
                       opened.st_ino == checked->st_ino))
        return result;
    pin_drop(pin);
    return -EBADF;
}

/* Opens a file for reading after the checks that the kernel makes of a program. */
static int64_t open_program(struct pin *pin, int32_t dir, const char *text, uint32_t flags, enum operation op)
{
    HELD_FILE(file);
    struct stat checked = {0};
    int64_t result = held_open(&file, dir, text, flags | HELD_TO_EXEC);
    if (result == 0)
        result = AS_MONITOR(SYS_newfstatat, file.pin.fd, "", &checked, AT_EMPTY_PATH);
    if (result < 0 || !S_ISREG(checked.st_mode))
        return result < 0 ? result : S_ISLNK(checked.st_mode) ? -ELOOP : -EACCES;
    result = AS_MONITOR(SYS_faccessat2, file.pin.fd, "", X_OK, AT_EMPTY_PATH | AT_EACCESS);
    if (result == 0)
        result = held_require(&file, op);
    if (result == 0)
        result = kernel_would_run(file.pin.fd);
    if (result < 0)
        return result;
    /* The way through /proc is slow, but leads to the same file whatever has happened to its name. */
    const struct open_how by_name = {O_RDONLY | O_NONBLOCK | O_NOCTTY, .resolve = RESOLVE_NO_SYMLINKS};
    if (!file.from_descriptor && !file.own_exe && is_fixed_name(file.name, file.length) &&
        open_again(pin, file.name, by_name, &checked) == 0)
        return 0;
    char path[DESCRIPTOR_PATH_SIZE];
    descriptor_path(file.pin.fd, path);
    return open_again(pin, path, (struct open_how){.flags = O_RDONLY}, &checked);
}

bool executable_parse(struct executable *executable, int32_t fd)
{
    executable->reader = file_reader(fd);
    return elf_parse(&executable->reader, &executable->elf);
}

int64_t exec_open_loader(const struct executable *program, struct pin *pin, struct executable *loader,
                         char path[PATH_MAX])
{
    const int32_t length = elf_interpreter(&program->elf, path, PATH_MAX);
    if (length <= 0) {
        pin_drop(pin);
        return length;
    }
    if (pin->kind == PIN_NONE && own_loader_open(path, pin))
        return 0;
    /* It is mapped as code, like any library, and so needs no more than they do. */
    const int64_t result = pin->kind == PIN_NONE ? open_program(pin, AT_FDCWD, path, 0, OP_READ) : 0;
    if (result < 0 || executable_parse(loader, pin->fd))
        return result;
    return reader_exact(&loader->reader, 0, path, sizeof(Elf64_Ehdr)) ? -ELIBBAD : -EIO;
}

static int64_t check_elf(int32_t fd, struct pin *loader_pin)
{
    struct executable program = {0};
    struct executable loader;
    char path[PATH_MAX];
    const bool valid = executable_parse(&program, fd);
    obstacles_explain(fd, &program.elf);
    return valid ? exec_open_loader(&program, loader_pin, &loader, path) : -ENOEXEC;
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* Cuts a `#!` line into the interpreter and its one argument, which may be NULL. */
static char *parse_script(char head[SCRIPT_HEAD + 1], char **argument)
{
    char *newline = memchr(head, '\n', SCRIPT_HEAD);
    char *end = newline != NULL ? newline : head + SCRIPT_HEAD - 1;
    char *name = head + 2;
    while (name < end && is_blank(*name))
        name++;
    char *rest = name;
    while (rest < end && !is_blank(*rest) && *rest != '\0')
        rest++;
    if (name == end || (newline == NULL && rest == end && !is_blank(*end) && *end != '\0'))
        return NULL; /* no name, or one that may have been cut short */
    while (end > name && is_blank(end[-1]))
        end--;
    *end = '\0';
    *argument = NULL;
    if (*rest != '\0') {
        for (*rest++ = '\0'; is_blank(*rest); rest++)
            continue;
        *argument = rest;
    }
    return name;
}

/* Follows `#!` lines until `pin` holds an ELF file and `loader` its loader, and puts the interpreters in
 * front of `*argv`. */
static int64_t follow_scripts(struct pin *pin, struct pin *loader, struct vectors *vectors, uint64_t **argv,
                              bool reachable)
{
    for (size_t depth = 0;; depth++) {
        char *head = memset(vectors->heads[depth], 0, sizeof vectors->heads[depth]);
        const int64_t length = AS_MONITOR(SYS_pread64, pin->fd, head, SCRIPT_HEAD, 0);
        if (length < 2 || head[0] != '#' || head[1] != '!')
            return length < 0 ? length : check_elf(pin->fd, loader);
        char *argument = NULL;
        const char *interpreter = parse_script(head, &argument);
        if (interpreter == NULL || !reachable)
            return interpreter == NULL ? -ENOEXEC : -ENOENT;
        if (interpreter[0] == '\0') /* the kernel opens the working directory */
            return -EACCES;
        pin_drop(pin);
        const int64_t result = open_program(pin, AT_FDCWD, interpreter, 0, OP_EXEC);
        if (result < 0 || depth == SCRIPTS_MAX)
            return result < 0 ? result : -ELOOP;
        if (depth == 0)
            **argv = (uint64_t)vectors->filename;
        if (argument != NULL)
            *--*argv = (uint64_t)argument;
        *--*argv = (uint64_t)interpreter;
    }
}

static int64_t count_pointers(uint64_t vector)
{
    for (int64_t count = 0; vector != 0 && count < ARGUMENTS_MAX;) {
        uint64_t block[8];
        const size_t read = program_read(block, vector + count * sizeof *block, sizeof block) / sizeof *block;
        if (read == 0)
            return -EFAULT;
        for (size_t i = 0; i < read; i++, count++)
            if (block[i] == 0)
                return count;
    }
    return vector == 0 ? 0 : -E2BIG;
}

/* Another thread may have cut the vector short, and what follows it must still be read by the kernel. */
static bool load_pointers(uint64_t *to, uint64_t vector, size_t count)
{
    if (!program_load(to, vector, count * sizeof *to))
        return false;
    for (size_t i = 0; i < count; i++)
        if (to[i] == 0)
            return false;
    return true;
}

/* A kernel that lacks the flag fails the call for it, so nothing is ever executed here. */
static int64_t ask_kernel(int32_t fd)
{
    const char *const arguments[] = {"", NULL};
    return AS_MONITOR(SYS_execveat, fd, "", arguments, arguments + 1, AT_EMPTY_PATH | EXECVE_CHECK);
}

static int64_t hand_over(int32_t fd, int32_t loader_fd, struct vectors *vectors, const uint64_t *argv,
                         const uint64_t *envp)
{
    if (obstacles_check_limits() < 0)
        return -ENOMEM;
    rewrite_report();
    if (!sigstack_block())
        return INTERRUPTED;
    plugins_exec(vectors->filename);
    struct handover handover = {fd,
                                loader_fd,
                                .lineage = task_self()->lineage,
                                .named_by_file = vectors->named_by_file,
                                .mdwe = mdwe_inherited(),
                                .signals = sigstack_save_for_exec()};
    if (vectors->filters != NULL) {
        handover.filters = vectors->filters->words;
        handover.filters_size = filters_size(vectors->filters);
    }
    handover_write(vectors->variable, name_map_root(), vectors->filename, &handover);
    format(vectors->monitor, sizeof vectors->monitor, "%s", image_path());
    int64_t result = fd >= 0 ? AS_MONITOR(SYS_fcntl, fd, F_SETFD, 0) : 0;
    if (result == 0 && loader_fd >= 0)
        result = AS_MONITOR(SYS_fcntl, loader_fd, F_SETFD, 0);
    robust_show();
    file_limit_freeze(true);
    if (result == 0)
        result = AS_PROGRAM(SYS_execve, vectors->monitor, argv, envp);
    file_limit_freeze(false);
    robust_restore();
    return result;
}

/* The name that the kernel would give the program. Returns false if it will lead nowhere after the execve. */
static bool name_program(char filename[FILENAME_SIZE], int32_t dir, const char *text)
{
    if (dir == AT_FDCWD || text[0] == '/') {
        format(filename, FILENAME_SIZE, "%s", text);
        return true;
    }
    format(filename, FILENAME_SIZE, "/dev/fd/%d%s%s", dir, text[0] != '\0' ? "/" : "", text);
    return AS_MONITOR(SYS_fcntl, dir, F_GETFD) == 0;
}

int64_t exec_program(int32_t dir, const char *text, uint64_t argv, uint64_t envp, uint32_t flags,
                     int32_t *loader_fd)
{
    const bool fresh = loader_fd != NULL;
    PIN(pin);
    PIN(loader);
    const bool may_retry = !fresh && flags == 0 && (dir == AT_FDCWD || text[0] == '/');
    int64_t result = open_program(&pin, dir, text, flags, OP_EXEC);
    if (result < 0 && (result != -EMFILE || !may_retry))
        return result;
    const int64_t given = count_pointers(argv);
    const int64_t variables = count_pointers(envp);
    if (given < 0 || variables < 0)
        return given < 0 ? given : variables;
    const size_t count = greater(given, 1);
    const struct filter_stack *filters = task_self()->filters;
    const size_t size = sizeof(struct vectors) + (count + variables + 3) * sizeof(uint64_t);
    struct vectors *vectors =
        task_spare(size + HANDOVER_SIZE(PATH_MAX + FILENAME_SIZE, filters_size(filters)));
    if (vectors == NULL)
        return count + variables > ARGUMENTS_MAX ? -E2BIG : -ENOMEM;

    uint64_t *arguments = vectors->pointers;
    uint64_t *environment = arguments + count + 1;
    arguments[0] = (uint64_t)&vectors->empty;
    if (!load_pointers(arguments, argv, given) || !load_pointers(environment, envp, variables))
        return -EFAULT;
    vectors->empty = '\0';
    vectors->filters = filters;
    vectors->variable = (char *)vectors + size;
    arguments[count] = 0;
    environment[variables] = (uint64_t)vectors->variable;
    environment[variables + 1] = 0;
    /* Since the release that brought AT_EXECVE_CHECK, fexecve names the process after the file. */
    vectors->named_by_file = text[0] == '\0' && ask_kernel(-1) == -EBADF;
    const uint64_t own_name = arguments[0];
    const bool reachable = name_program(vectors->filename, dir, text);
    if (result == 0)
        result = follow_scripts(&pin, &loader, vectors, &arguments, reachable);
    if (result == 0 && fresh && given > 0 && arguments == vectors->pointers) {
        *loader_fd = loader.kind == PIN_NONE ? -1 : loader.fd;
        pin.kind = loader.kind = PIN_NONE; /* a thread that is alone lists no pin */
        return pin.fd;
    }
    if (result == 0)
        return hand_over(pin.fd, loader.kind == PIN_NONE ? -1 : loader.fd, vectors, arguments, environment);
    if (result != -EMFILE || !may_retry)
        return result;
    pin_drop(&pin);
    vectors->pointers[0] = own_name;
    result = paths_are_virtual() ? 0 : AS_MONITOR(SYS_faccessat2, AT_FDCWD, text, X_OK, AT_EACCESS);
    return result < 0 ? result : hand_over(HANDOVER_RETRY, -1, vectors, vectors->pointers, environment);
}

static int64_t check_only(int32_t dir, const char *text, uint32_t flags)
{
    PIN(pin);
    const int64_t result = ask_kernel(-1) == -EBADF ? open_program(&pin, dir, text, flags, OP_EXEC) : -EINVAL;
    return result < 0 ? result : ask_kernel(pin.fd);
}

static int64_t exec_path(int32_t dir, uint64_t path, uint64_t argv, uint64_t envp, uint32_t flags)
{
    char text[PATH_MAX];
    const int64_t length = program_string(text, path, sizeof text);
    if (length < 0 || (flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | EXECVE_CHECK)) != 0)
        return length < 0 ? length : -EINVAL;
    return flags & EXECVE_CHECK ? check_only(dir, text, flags)
                                : exec_program(dir, text, argv, envp, flags, NULL);
}

int64_t sys_execve(const struct call *call)
{
    return exec_path(AT_FDCWD, call->arg[0], call->arg[1], call->arg[2], 0);
}

int64_t sys_execveat(const struct call *call)
{
    return exec_path(int_arg(call, 0), call->arg[1], call->arg[2], call->arg[3], int_arg(call, 4));
}
