/*
 * Usage: own_descriptors WAY TRIES SECRET, in a writable folder.
 * One thread changes the mode of a file that it may write. Another puts a descriptor of SECRET at the numbers
 * where the monitor keeps that file. Prints how often the change was made, and whether it hit SECRET. The way
 * "closed" instead counts the calls on a closed number that do not give EBADF.
 */
#include "tests/helpers/guard/stress.h"

#include <sys/stat.h>

enum { CHANGED = 0606 };

static const char *way;
static int secret, lowest, high;
static atomic_bool stop;

static void *replace(void *unused)
{
    while (!stop) {
        const int target = strcmp(way, "high") == 0 || strcmp(way, "range") == 0 ? high : lowest;
        if (strcmp(way, "range") == 0)
            REQUIRE(close_range(lowest, UINT_MAX, 0) == 0 && fcntl(secret, F_DUPFD, target) >= 0);
        else
            dup2(secret, target);
        for (volatile int i = 0; i < 1000; i++)
            continue;
        close(target);
    }
    return unused;
}

/* While this runs, the number that "closed" names is now and then a new descriptor of the monitor's. */
static void *change_by_name(void *unused)
{
    while (!stop)
        chmod("file", CHANGED);
    return unused;
}

int main(int argc, char **argv)
{
    struct stat status;
    long made = 0;
    REQUIRE(argc == 4 && close(creat("file", 0600)) == 0);
    way = argv[1];
    secret = open(argv[3], O_PATH);
    lowest = secret + 1;
    high = 2 * lowest + 4096;
    REQUIRE(secret >= 0);
    const bool closed = strcmp(way, "closed") == 0;
    start_thread(closed ? change_by_name : replace, NULL);
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
        made += closed ? fchownat(lowest, "", -1, -1, AT_EMPTY_PATH) == 0 || errno != EBADF
                       : chmod("file", CHANGED) == 0;
    stop = true;
    REQUIRE(fstat(secret, &status) == 0);
    printf("made=%ld hit=%d\n", made, (status.st_mode & 0777) == CHANGED);
    return 0;
}
