/* Every result is checked, so that a sandbox cannot look fast by refusing. */
#include "operations.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_OPEN = 512 }; /* within the usual limit of 1,024 descriptors */

static char **arguments;
static int zero_device;
static int null_device;
static int folder = AT_FDCWD;
static pid_t self;
static volatile sig_atomic_t handled;
static int opened[MOST_OPEN];
static int64_t opened_count;

static void call_getpid(void)
{
    if (getpid() != self)
        errx(1, "getpid changed its answer");
}

static void call_read(void)
{
    char byte;
    if (read(zero_device, &byte, 1) != 1)
        err(1, "read");
}

static void call_write(void)
{
    if (write(null_device, "", 1) != 1)
        err(1, "write");
}

static void map_and_unmap(void)
{
    const size_t size = 4096;
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED || munmap(page, size) != 0)
        err(1, "mmap and munmap");
}

static void open_and_close(void)
{
    int file = openat(folder, arguments[0], O_RDONLY | O_CLOEXEC);
    if (file < 0 || close(file) != 0)
        err(1, "%s", arguments[0]);
}

/* These two take a folder as the first argument, which leaves the file's name in that place. */
static void open_folder(void)
{
    folder = open(arguments[0], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        err(1, "%s", arguments[0]);
    arguments++;
}

static void enter_folder(void)
{
    if (chdir(arguments[0]) != 0)
        err(1, "%s", arguments[0]);
    arguments++;
}

static void open_many(int64_t count)
{
    for (; opened_count < count; opened_count++) {
        opened[opened_count] = open(arguments[0], O_RDONLY | O_CLOEXEC);
        if (opened[opened_count] < 0)
            err(1, "%s", arguments[0]);
    }
}

static void close_one(void)
{
    if (close(opened[--opened_count]) != 0)
        err(1, "close");
}

static void note_signal(int number)
{
    handled = number;
}

static void send_signal(void)
{
    handled = 0;
    if (kill(self, SIGUSR1) != 0 || handled != SIGUSR1)
        errx(1, "the signal was not handled");
}

static void wait_for(pid_t child, const char *name)
{
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        err(1, "fork and wait");
    if (status != 0)
        errx(1, "%s ended with wait status %#x", name, (unsigned)status);
}

static void fork_and_exit(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    wait_for(child, "the child");
}

static void spawn(char *const *command)
{
    pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        err(127, "%s", command[0]);
    }
    wait_for(child, command[0]);
}

static void fork_and_exec(void)
{
    spawn(arguments);
}

/* The first argument is a shell script that undoes what the command after it does. */
static void run_script(int64_t count)
{
    (void)count;
    spawn((char *[]){(char[]){"/bin/sh"}, (char[]){"-ec"}, arguments[0], NULL});
}

static void run_command_after_script(void)
{
    spawn(arguments + 1);
}

static const struct operation operations[] = {
    {.name = "getpid", .run = call_getpid, .thread_safe = true},
    {.name = "read", .run = call_read, .thread_safe = true},
    {.name = "write", .run = call_write, .thread_safe = true},
    {.name = "mmap", .run = map_and_unmap, .thread_safe = true},
    {.name = "open", .run = open_and_close, .least_arguments = 1, .thread_safe = true},
    {.name = "open-relative", .run = open_and_close, .set_up = open_folder, .least_arguments = 2},
    {.name = "open-cwd", .run = open_and_close, .set_up = enter_folder, .least_arguments = 2},
    {.name = "close",
     .run = close_one,
     .prepare = open_many,
     .largest_batch = MOST_OPEN,
     .least_arguments = 1},
    {.name = "signal", .run = send_signal},
    {.name = "fork", .run = fork_and_exit},
    {.name = "spawn", .run = fork_and_exec, .least_arguments = 1, .always_cold = true},
    {.name = "reset-and-spawn",
     .run = run_command_after_script,
     .prepare = run_script,
     .largest_batch = 1,
     .least_arguments = 2,
     .always_cold = true},
};

const struct operation *set_up_operation(int count, char **words)
{
    arguments = words + 1;
    self = getpid();
    zero_device = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    null_device = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const struct sigaction action = {.sa_handler = note_signal};
    if (zero_device < 0 || null_device < 0 || sigaction(SIGUSR1, &action, NULL) != 0)
        err(1, "cannot prepare");

    for (size_t i = 0; i < sizeof operations / sizeof operations[0]; i++)
        if (strcmp(operations[i].name, words[0]) == 0 && count > operations[i].least_arguments)
            return &operations[i];
    errx(2, "%s: no such operation, or too few arguments", words[0]);
}
