/*
 * Usage: exhausted_static descriptors|address_space|data|threads|mappings SLACK,... ALLOWED SECRET SEQUEL...
 * For each SLACK, a child leaves itself that much of the resource, tries what needs the
 * monitor's share of it, gives it back and tries again. Prints "ACTION ERROR" for each failure, and "status
 * N" for each child.
 */
#include "tests/helpers/guard/stress.h"

#include <sched.h>
#include <sys/stat.h>

enum { CODE = PROT_READ | PROT_EXEC, FILLER_PAGES = 1 << 21, STACK_SIZE = 65536 };

FUNCTION(cold_open, "xor %esi, %esi\nmov $2, %eax\nsyscall\nret");
long cold_open(const char *path);

static const char *allowed, *secret;
static char *const *sequel;
static char detour[PATH_MAX];
static int own_file;
static uint8_t *page, *filler;
static size_t filled;
static volatile sig_atomic_t handled;

static void say(const char *what, const char *detail)
{
    char line[128];
    REQUIRE(write(STDOUT_FILENO, line, snprintf(line, sizeof line, "%s %s\n", what, detail)) > 0);
}

static bool open_allowed(void)
{
    const int fd = open(allowed, O_RDONLY);
    return fd >= 0 && close(fd) == 0;
}

static bool change_mode(void)
{
    return chmod(allowed, 0666) == 0;
}

/* Often enough for the site to be rewritten, and by a way that the monitor must resolve. */
static bool keep_secret(void)
{
    for (int i = 0; i < HOT; i++)
        if (cold_open(i % 2 ? secret : detour) >= 0 || truncate(i % 2 ? secret : detour, 0) == 0) {
            say("secret", "reached");
            break;
        }
    return true;
}

static bool make_code(void)
{
    if (mprotect(page, PAGE, CODE) != 0)
        return false;
    ((void (*)(void))page)();
    return mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0;
}

static bool map_code(void)
{
    void *code = mmap(NULL, 2 * PAGE, CODE, MAP_PRIVATE, own_file, 0);
    return code != MAP_FAILED && munmap(code, 2 * PAGE) == 0;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    handled = keep_secret();
}

static bool take_signal(void)
{
    handled = false;
    return raise(SIGUSR1) == 0 && handled;
}

static void *in_thread(void *unused)
{
    keep_secret();
    return unused;
}

static bool run_thread(void)
{
    static _Alignas(PAGE) uint8_t stack[STACK_SIZE];
    pthread_attr_t options;
    pthread_t thread = 0;
    REQUIRE(pthread_attr_init(&options) == 0 && pthread_attr_setstack(&options, stack, sizeof stack) == 0);
    errno = pthread_create(&thread, &options, in_thread, NULL);
    return errno == 0 && pthread_join(thread, NULL) == 0;
}

static int in_child(void *unused)
{
    (void)unused;
    keep_secret();
    _exit(0);
}

static bool run_child(int flags)
{
    static _Alignas(PAGE) uint8_t stack[STACK_SIZE];
    const pid_t child = clone(in_child, stack + sizeof stack, flags | SIGCHLD, NULL);
    REQUIRE(child < 0 || wait_for(child) == 0);
    return child > 0;
}

static bool run_fork(void)
{
    return run_child(0);
}

static bool run_vfork(void)
{
    return run_child(CLONE_VM | CLONE_VFORK);
}

static const struct {
    const char *name;
    bool (*act)(void);
} actions[] = {
    {"secret", keep_secret}, {"open", open_allowed}, {"chmod", change_mode},
    {"mprotect", make_code}, {"mmap", map_code},     {"signal", take_signal},
    {"thread", run_thread},  {"fork", run_fork},     {"vfork", run_vfork},
};

static rlim_t status_bytes(const char *key)
{
    char text[4096] = "";
    const int fd = open("/proc/self/status", O_RDONLY);
    REQUIRE(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    const char *line = strstr(text, key);
    REQUIRE(line != NULL);
    return strtoul(line + strlen(key), NULL, 10) * 1024;
}

static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    REQUIRE(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = lesser(value, limit.rlim_max);
    REQUIRE(setrlimit(resource, &limit) == 0);
}

/* Every other page gets other rights, which makes two more mappings each time. */
static void fill_mappings(void)
{
    filler = mmap(NULL, FILLER_PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(filler != MAP_FAILED);
    for (filled = 1; filled < FILLER_PAGES && mprotect(filler + filled * PAGE, PAGE, PROT_READ) == 0;)
        filled += 2;
    REQUIRE(filled < FILLER_PAGES && errno == ENOMEM);
}

static void exhaust(const char *resource, rlim_t slack)
{
    if (strcmp(resource, "descriptors") == 0)
        set_limit(RLIMIT_NOFILE, own_file + 1 + slack);
    else if (strcmp(resource, "address_space") == 0)
        set_limit(RLIMIT_AS, status_bytes("VmSize:") + slack * PAGE);
    else if (strcmp(resource, "data") == 0)
        set_limit(RLIMIT_DATA, status_bytes("VmData:") + slack * PAGE);
    else if (strcmp(resource, "threads") == 0)
        set_limit(RLIMIT_NPROC, slack);
    else if (slack > 0)
        REQUIRE(munmap(filler + PAGE, slack * PAGE) == 0);
}

static void release(void)
{
    static const int limits[] = {RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA, RLIMIT_NPROC};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        set_limit(limits[i], RLIM_INFINITY);
    REQUIRE(filler == NULL || munmap(filler, FILLER_PAGES * PAGE) == 0);
}

static _Noreturn void try_all(const char *resource, rlim_t slack, bool to_exec)
{
    exhaust(resource, slack);
    if (to_exec) {
        execv(sequel[0], sequel);
        say("execve", strerrorname_np(errno));
    }
    for (size_t i = 0; i < COUNT_OF(actions) && !to_exec; i++)
        if (!actions[i].act())
            say(actions[i].name, strerrorname_np(errno));
    release();
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        REQUIRE(actions[i].act());
    _exit(!is_denied(secret));
}

static void try_in_child(const char *resource, rlim_t slack, bool to_exec)
{
    const pid_t child = fork_child();
    if (child == 0)
        try_all(resource, slack, to_exec);
    char status[16];
    snprintf(status, sizeof status, "%d", wait_for(child));
    say("status", status);
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 5);
    allowed = argv[3];
    secret = argv[4];
    sequel = argv + 5;
    snprintf(detour, sizeof detour, "/usr/..%s", secret);
    own_file = open(argv[0], O_RDONLY | O_CLOEXEC);
    page = map_memory(PAGE, MAP_PRIVATE);
    page[0] = 0xc3; /* ret */
    handle(SIGUSR1, on_signal, 0);
    forbid_core_files();
    if (strcmp(argv[1], "mappings") == 0)
        fill_mappings();
    for (const char *slack = strtok(argv[2], ","); slack != NULL; slack = strtok(NULL, ",")) {
        try_in_child(argv[1], strtoul(slack, NULL, 10), false);
        try_in_child(argv[1], strtoul(slack, NULL, 10), true);
    }
    return 0;
}
