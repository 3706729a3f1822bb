/* Preloaded into a server, it stands for the worst bug that only reads: on SIGURG the process copies all the
 * memory that it can read, and the file key.pem if it can, to run/sweep.PID. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096 };

/* The server is idle, so the handler can use stdio. The kernel fails a write from a page that is out of
 * reach. */
static void sweep(int number)
{
    (void)number;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "re");
    const int out = open("run/sweeping", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    while (maps != NULL && fgets(line, sizeof line, maps) != NULL) {
        char *rest = NULL;
        const unsigned long start = strtoul(line, &rest, 16);
        const unsigned long end = strtoul(rest + 1, NULL, 16);
        for (unsigned long at = start; at < end;) {
            const ssize_t count = write(out, (const void *)at, end - at);
            at += count > 0 ? (unsigned long)count : PAGE_BYTES;
        }
    }
    sendfile(out, open("key.pem", O_RDONLY | O_CLOEXEC), NULL, PAGE_BYTES);
    snprintf(line, sizeof line, "run/sweep.%d", getpid());
    if (maps == NULL || fclose(maps) != 0 || rename("run/sweeping", line) != 0)
        abort();
}

__attribute__((constructor)) static void install(void)
{
    signal(SIGURG, sweep);
}
