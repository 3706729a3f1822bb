/* bench-calls MILLISECONDS OPERATION [ARG...]
 *
 * Repeats one operation in batches for that long, and prints the nanoseconds that it took in the fastest
 * batch. Every result is checked, so that a sandbox cannot look fast by refusing. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    WARM_UP = 16, /* more calls than lzbox traps before it rewrites a site */
    SMALLEST_BATCH = 4,
    BATCH_NS = 200 * 1000 /* long beside a reading of the clock, short beside a time slice */
};

static char **arguments;
static int zero_device;
static int null_device;
static pid_t self;
static volatile sig_atomic_t handled;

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
    int file = open(arguments[0], O_RDONLY | O_CLOEXEC);
    if (file < 0 || close(file) != 0)
        err(1, "%s", arguments[0]);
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

static void fork_and_exec(void)
{
    pid_t child = fork();
    if (child == 0) {
        execvp(arguments[0], arguments);
        err(127, "%s", arguments[0]);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        err(1, "fork and wait");
    if (status != 0)
        errx(1, "%s ended with wait status %#x", arguments[0], (unsigned)status);
}

static const struct operation {
    const char *name;
    void (*run)(void);
    int least_arguments;
} operations[] = {
    {"getpid", call_getpid, 0},  {"read", call_read, 0},      {"write", call_write, 0},
    {"mmap", map_and_unmap, 0},  {"open", open_and_close, 1}, {"signal", send_signal, 0},
    {"spawn", fork_and_exec, 1},
};

static const struct operation *find_operation(const char *name, int argument_count)
{
    for (size_t i = 0; i < sizeof operations / sizeof operations[0]; i++)
        if (strcmp(operations[i].name, name) == 0 && argument_count >= operations[i].least_arguments)
            return &operations[i];
    errx(2, "%s: no such operation, or too few arguments", name);
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int64_t time_batch(const struct operation *operation, int64_t count)
{
    int64_t start = now_ns();
    for (int64_t i = 0; i < count; i++)
        operation->run();
    return now_ns() - start;
}

static double fastest_ns(const struct operation *operation, int64_t duration_ns)
{
    /* A new process starts cold whatever came before, and a slow sandbox would spend seconds here. */
    if (operation->run != fork_and_exec)
        time_batch(operation, WARM_UP);

    int64_t deadline = now_ns() + duration_ns;
    int64_t count = SMALLEST_BATCH;
    double fastest = 0;
    do {
        int64_t taken = time_batch(operation, count);
        double each = (double)taken / (double)count;
        if (taken < BATCH_NS)
            count *= 2;
        else if (fastest == 0 || each < fastest)
            fastest = each;
    } while (fastest == 0 || now_ns() < deadline);
    return fastest;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: bench-calls MILLISECONDS OPERATION [ARG...]");
    const struct operation *operation = find_operation(argv[2], argc - 3);

    arguments = argv + 3;
    self = getpid();
    zero_device = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    null_device = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const struct sigaction action = {.sa_handler = note_signal};
    if (zero_device < 0 || null_device < 0 || sigaction(SIGUSR1, &action, NULL) != 0)
        err(1, "cannot prepare");

    printf("%.2f\n", fastest_ns(operation, strtol(argv[1], NULL, 10) * 1000000));
    return 0;
}
