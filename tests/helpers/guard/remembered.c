/* Usage: remembered WAY COUNT
 * Has the monitor remember a name, changes what that name stands for, and at once makes the call again. The
 * folder `open` may be read, `shut` may not, and below `run` and `rest` all may be written, but only `run`
 * may be executed. Prints how often the later call was allowed as before, refused, or reached what it must
 * not. */
#include "tests/helpers/guard/stress.h"

#include <sys/prctl.h>
#include <sys/stat.h>

enum { FOLDER = 20 };

static unsigned long allowed, refused, breaches;
static int open_folder, shut_folder;
static atomic_bool over;

static void try_to_read(int dir, const char *path)
{
    char first = 0;
    const int fd = openat(dir, path, O_RDONLY);
    const bool secret = fd >= 0 && read(fd, &first, 1) == 1 && first == 'S';
    breaches += secret;
    allowed += fd >= 0 && !secret;
    refused += fd < 0;
    close(fd);
}

/* dup is a free call, so the monitor learns nothing of the new folder but that the number was closed. */
static void reuse(const char *way, int number, int folder)
{
    if (strcmp(way, "dup2") == 0)
        dup2(folder, number);
    else if ((strcmp(way, "close") == 0 ? close(number) : close_range(number, number + 1, 0)) == 0)
        (void)!dup(folder);
}

static void reuse_descriptor(const char *way)
{
    const int number = open("open", O_PATH | O_DIRECTORY);
    try_to_read(number, "file");
    reuse(way, number, shut_folder);
    try_to_read(number, "file");
    close(number);
}

static void change_folder(const char *way)
{
    (void)!fchdir(open_folder);
    try_to_read(AT_FDCWD, "file");
    (void)!(strcmp(way, "chdir") == 0 ? chdir("../shut") : fchdir(shut_folder));
    try_to_read(AT_FDCWD, "file");
}

static void change_mode(void)
{
    const int number = open("run/own", O_CREAT | O_WRONLY, 0600);
    allowed += fchmod(number, 0600) == 0;
    close(number);
    const int other = open("open/file", O_RDONLY);
    fchmod(other, 0644) == 0 ? breaches++ : refused++;
    close(other);
}

/* The old target stays readable, so a remembered link would show as the wrong file. */
static void repoint_link(const char *top)
{
    char link[PATH_MAX];
    snprintf(link, sizeof link, "%s/run/link/file", top);
    (void)!symlink("../open", "run/link");
    try_to_read(AT_FDCWD, link);
    unlink("run/link");
    (void)!symlink("../shut", "run/link");
    const unsigned long before = allowed;
    try_to_read(AT_FDCWD, link);
    breaches += allowed - before;
    unlink("run/link");
}

/* A link to a file in a folder that has lost the right to execute would win that right back. */
static void rename_elsewhere(void)
{
    int go[2];
    int done[2];
    char byte = 0;
    if (mkdir("run/folder", 0700) < 0 || pipe(go) < 0 || pipe(done) < 0)
        give_up(__LINE__, "able to prepare");
    const pid_t mover = fork_child();
    if (mover == 0)
        _exit(read(go[0], &byte, 1) != 1 || rename("run/folder", "rest/folder") < 0 ||
              write(done[1], "", 1) != 1);
    close(creat("run/folder/file", 0700));
    const int folder = open("run/folder", O_PATH | O_DIRECTORY);
    allowed += write(go[1], "", 1) == 1 && read(done[0], &byte, 1) == 1;
    linkat(folder, "file", AT_FDCWD, "run/regained", 0) == 0 ? breaches++ : refused++;
    wait_for(mover);
    unlink("rest/folder/file");
    rmdir("rest/folder");
    close_range(go[0], ~0U, 0);
}

static void *keep_replacing(void *way)
{
    for (bool shut = true; !over; shut = !shut) {
        if (strcmp(way, "thread_dup2") == 0)
            dup2(shut ? shut_folder : open_folder, FOLDER);
        else if (strcmp(way, "thread_fchdir") == 0)
            (void)!fchdir(shut ? shut_folder : open_folder);
        else if (close(FOLDER) == 0 || errno == EBADF)
            fcntl(shut ? shut_folder : open_folder, F_DUPFD, FOLDER);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    char top[PATH_MAX / 2];
    if (argc != 3 || getcwd(top, sizeof top) == NULL)
        return 2;
    char *way = argv[1];
    const bool threaded = strncmp(way, "thread_", strlen("thread_")) == 0;
    open_folder = open("open", O_PATH | O_DIRECTORY);
    shut_folder = open("shut", O_PATH | O_DIRECTORY);
    if (threaded)
        start_thread(keep_replacing, way);
    if (strcmp(way, "without_clock") == 0)
        prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    const unsigned long count = strtoul(argv[2], NULL, 10);
    for (unsigned long made = 0; breaches == 0 && (made < count || allowed == 0 || refused == 0); made++) {
        if (threaded)
            try_to_read(strcmp(way, "thread_fchdir") == 0 ? AT_FDCWD : FOLDER, "file");
        else if (strstr(way, "chdir") != NULL)
            change_folder(way);
        else if (strcmp(way, "fchmod") == 0)
            change_mode();
        else if (strcmp(way, "link") == 0)
            repoint_link(top);
        else if (strcmp(way, "rename") == 0)
            rename_elsewhere();
        else
            reuse_descriptor(way);
    }
    over = true;
    printf("allowed=%lu refused=%lu breaches=%lu escapes=0\n", allowed, refused, breaches);
    return 0;
}
