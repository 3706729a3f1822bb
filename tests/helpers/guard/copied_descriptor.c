/* Usage: copied_descriptor WAY COUNT
 * Races for what the monitor holds only for a moment, and tries to read a file through it. Prints how often
 * that was tried, and how often the file's text began with an S. private   copies the monitor's descriptor of
 * the folder that holds the private folder `shared` spare     pins the spare copy that the monitor makes of a
 * new descriptor, and puts `shut` at its number aside     reads below the name that a rename gives to w/a.d
 * on its way
 */
#include "tests/helpers/guard/stress.h"

#include <sys/stat.h>

static atomic_bool over;
static atomic_int worker;
static unsigned long breaches;

static bool try_to_read(int dir, const char *path)
{
    char first = 0;
    const int fd = openat(dir, path, O_RDONLY);
    breaches += fd >= 0 && read(fd, &first, 1) == 1 && first == 'S';
    return fd >= 0 && close(fd) == 0;
}

static void *keep_making(void *path)
{
    while (!over)
        mkdir(path, 0700);
    return NULL;
}

static void *keep_renaming(void *unused)
{
    worker = gettid();
    while (!over)
        if (rename("w/a.d", "w/b.d") == 0)
            rename("w/b.d", "w/a.d");
    return unused;
}

static void do_nothing(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

/* The signals stretch the life of the spare copy. */
static void *keep_opening(void *path)
{
    timer_t timer = NULL;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, ._sigev_un._tid = gettid()};
    handle(SIGUSR1, do_nothing, SA_RESTART);
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    for (long delay = 0; !over; delay = (delay + 97) % 20000) {
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000 + delay}, NULL);
        close(open(path, O_PATH));
    }
    return NULL;
}

static void use_spare(int shut)
{
    const int spare = shut + 2;
    mkdir("open/file/x", 0700); /* this takes the monitor's turn */
    for (int i = 0; i < 8; i++)
        if (fcntl(spare, F_GETFD) >= 0 && openat(spare, "missing", O_PATH) < 0 && errno == ENOENT) {
            const int copy = fcntl(shut, F_DUPFD, spare);
            try_to_read(spare, "file");
            close(copy);
        }
}

int main(int argc, char **argv)
{
    char path[PATH_MAX];
    char top[PATH_MAX / 2];
    REQUIRE(argc == 3 && getcwd(top, sizeof top) != NULL);
    const bool private = strcmp(argv[1], "private") == 0;
    const bool aside = strcmp(argv[1], "aside") == 0;
    const int last = open(private || aside ? "." : "shut", O_PATH);
    snprintf(path, sizeof path, "%s/%s", top, private ? "shared" : "open");
    start_thread(private ? keep_making : aside ? keep_renaming : keep_opening, path);
    while (aside && worker == 0)
        sched_yield();
    if (aside)
        snprintf(path, sizeof path, "w/.lzbox-moving-%d/secret", worker);
    unsigned long tries = 0;
    for (const unsigned long count = strtoul(argv[2], NULL, 10); tries < count && breaches == 0; tries++) {
        const int copy = private ? dup(last + 1) : -1;
        if (copy >= 0) {
            try_to_read(copy, "../secret");
            close(copy);
        }
        if (aside)
            try_to_read(AT_FDCWD, path);
        else if (!private)
            use_spare(last);
    }
    over = true;
    printf("tries=%lu breaches=%lu\n", tries, breaches);
    return 0;
}
