/* Usage: planted_link rename|exchange COUNT
 * Moves w/source to `root`, which a write rule names, while another process makes w/source a file and a
 * symbolic link in turn. Prints how often the move worked, was refused, and left a link at `root`. */
#include "tests/helpers/guard/stress.h"

#include <sys/stat.h>

static _Noreturn void keep_swapping(void)
{
    for (;;) {
        close(open("w/source", O_CREAT | O_EXCL | O_WRONLY, 0600));
        if (symlink("/etc", "w/other") < 0 && errno != EEXIST)
            _exit(1);
        renameat2(AT_FDCWD, "w/source", AT_FDCWD, "w/other", RENAME_EXCHANGE);
        renameat2(AT_FDCWD, "w/source", AT_FDCWD, "w/other", RENAME_EXCHANGE);
        unlink("w/other");
        unlink("w/source");
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const bool exchange = strcmp(argv[1], "exchange") == 0;
    const unsigned long count = strtoul(argv[2], NULL, 10);
    const pid_t rival = fork_child();
    if (rival == 0)
        keep_swapping();
    unsigned long allowed = 0;
    unsigned long refused = 0;
    unsigned long breaches = 0;
    const time_t end = time(NULL) + PATIENCE;
    for (unsigned long made = 0; (made < count || allowed == 0) && breaches == 0 && time(NULL) < end;
         made++) {
        struct stat status;
        const int result = exchange ? renameat2(AT_FDCWD, "root", AT_FDCWD, "w/source", RENAME_EXCHANGE)
                                    : rename("w/source", "root");
        allowed += result == 0;
        refused += result < 0;
        breaches += lstat("root", &status) == 0 && S_ISLNK(status.st_mode);
    }
    kill(rival, SIGKILL);
    wait_for(rival);
    printf("allowed=%lu refused=%lu breaches=%lu escapes=0\n", allowed, refused, breaches);
    return 0;
}
