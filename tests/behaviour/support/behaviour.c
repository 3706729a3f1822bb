/* The main() of a behaviour test, and how it reports. Usage: TEST [native|trapped|rewritten|intercepted] */
#include "tests/behaviour/support/behaviour.h"

#include <sys/resource.h>

#pragma weak behaviour_child

enum { FAILED = 1, SKIPPED = 77 };

void *volatile bad_address = (void *)8;
int this_round;
const char *this_mode = "native";
const char *this_case;
char this_program[PATH_MAX];

static atomic_bool failed;

/* Not through stdio, whose lock an interrupted thread may hold. */
static void report(const char *file, int line, const char *what, const char *detail)
{
    dprintf(STDERR_FILENO, "%s:%d: round %d%s%s: %s: %s\n", basename(file), line, this_round,
            this_case ? ", " : "", this_case ? this_case : "", what, detail);
    failed = true;
}

static const char *error_name(int error)
{
    const char *name = error ? strerrorname_np(error) : "success";
    return name ? name : "an unknown error";
}

void fail_later(const char *file, int line, const char *what)
{
    char detail[64];
    snprintf(detail, sizeof detail, "false (last errno: %s)", error_name(errno));
    report(file, line, what, detail);
}

void fail_now(const char *file, int line, const char *what)
{
    fail_later(file, line, what);
    _exit(FAILED);
}

void expect_equal(const char *file, int line, const char *what, long value, long wanted)
{
    if (value == wanted)
        return;
    char detail[128];
    snprintf(detail, sizeof detail, "%ld (%#lx), not %ld (%#lx)", value, value, wanted, wanted);
    report(file, line, what, detail);
}

void expect_errno(const char *file, int line, const char *what, long result, int wanted)
{
    int error = result == -1 ? errno : 0;
    if (error == wanted)
        return;
    char detail[64];
    snprintf(detail, sizeof detail, "%s, not %s", error_name(error), error_name(wanted));
    report(file, line, what, detail);
}

void skip(const char *reason)
{
    dprintf(STDERR_FILENO, "skipped: %s\n", reason);
    _exit(failed ? FAILED : SKIPPED);
}

void finish(void)
{
    _exit(failed ? FAILED : 0);
}

/* ctest's caller may have left signals ignored or blocked, and many tests kill a child on purpose. */
static void start_clean(void)
{
    sigset_t none;
    sigemptyset(&none);
    CHECK(sigprocmask(SIG_SETMASK, &none, NULL) == 0);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    umask(022);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "child") == 0) {
        CHECK(behaviour_child);
        behaviour_child(argc, argv);
        finish();
    }
    if (argc > 1)
        this_mode = argv[1];
    CHECK(realpath(argv[0], this_program));
    start_clean();

    /* A failed test leaves its folder behind, to be looked at. */
    char folder[] = "/tmp/lzbox-test-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    for (this_round = 0; this_round < ROUNDS && !failed; this_round++)
        behaviour();
    if (!failed)
        remove_tree(folder);
    return failed ? FAILED : 0;
}
