/* bench-memory alone|process|thread
 *
 * Prints private memory in KiB: of this process; of a copy that it starts by fork and exec, and outlives; or
 * of one more thread. It reads its own figures, because a sandbox may close /proc/PID to outsiders. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "crowd.h"

enum {
    THREADS = 64,
    CALLS = 32 /* enough for lzbox to rewrite the sites, which copies their pages */
};

static void ignore(int number)
{
    (void)number;
}

/* A stack that was never used costs nothing, so use those that a sandbox keeps for calls and for signals. */
static void work(void)
{
    for (int i = 0; i < CALLS; i++) {
        int file = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (file < 0 || close(file) != 0)
            err(1, "/dev/null");
    }
    if (raise(SIGUSR1) != 0)
        err(1, "raise");
}

static long field(const char *text, const char *name)
{
    const char *line = strstr(text, name);
    if (!line)
        errx(1, "smaps_rollup has no %s", name);
    return strtol(line + strlen(name), NULL, 10);
}

static double private_kib(void)
{
    char text[4096] = "";
    int file = open("/proc/self/smaps_rollup", O_RDONLY | O_CLOEXEC);
    if (file < 0 || read(file, text, sizeof text - 1) <= 0 || close(file) != 0)
        err(1, "/proc/self/smaps_rollup");
    return (double)(field(text, "Private_Clean:") + field(text, "Private_Dirty:"));
}

static int run_copy(const char *program)
{
    /* The parent must have touched what the child will, or pages that they share would count as private. */
    private_kib();
    pid_t child = fork();
    if (child == 0) {
        execl(program, program, "alone", (char *)NULL);
        err(127, "%s", program);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        err(1, "fork and wait");
    return status != 0;
}

static double kib_per_thread(void)
{
    /* The first thread pays for what all of them share. */
    add_threads(1, work);
    double before = private_kib();
    add_threads(THREADS, work);
    return (private_kib() - before) / THREADS;
}

int main(int argc, char **argv)
{
    const struct sigaction action = {.sa_handler = ignore};
    if (sigaction(SIGUSR1, &action, NULL) != 0)
        err(1, "sigaction");
    work();

    const char *what = argc == 2 ? argv[1] : "";
    if (strcmp(what, "process") == 0)
        return run_copy(argv[0]);
    if (strcmp(what, "alone") == 0)
        printf("%.2f\n", private_kib());
    else if (strcmp(what, "thread") == 0)
        printf("%.2f\n", kib_per_thread());
    else
        errx(2, "usage: bench-memory alone|process|thread");
    return 0;
}
