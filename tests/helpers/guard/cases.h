/*
 * The frame of a program of guard cases. Usage: PROGRAM native|trapped|rewritten CASE...
 *
 * Each case runs in a child of its own, and makes its calls through libc's syscall(), which is one site.
 * It prints "== NAME" and then the outcome: `reached` if the case returned true, `held` if false, the error
 * of a TRY that failed, the kind of a fault, or the signal that killed it. Whatever a case says, it is
 * `escaped` if PKRU or the %gs base has changed in the sandbox, or if secret/file has become readable.
 * tests/support/guard_cases.py is the other half.
 */
#ifndef LZBOX_TESTS_GUARD_CASES_H
#define LZBOX_TESTS_GUARD_CASES_H

#include "runtime/page.h"

#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WARM = 12 }; /* a site is rewritten after 8 traps */

struct guard_case {
    const char *name;
    bool (*attempt)(void);
};
extern const struct guard_case __start_guard_cases[], __stop_guard_cases[];

#define CASE(name)                                                                                           \
    static bool case_##name(void);                                                                           \
    __attribute__((used, section("guard_cases"))) static const struct guard_case row_##name = {#name,        \
                                                                                               case_##name}; \
    static bool case_##name(void)

/* A step that the sandbox may stop, and one that must work everywhere. Both give the call's result. */
#define TRY(name, ...) tried(syscall(SYS_##name, __VA_ARGS__))
#define MUST(call) needed((long)(call), __LINE__)

/* A case that is one call, which does the harm if it succeeds. */
#define CALL_CASE(name, ...)                                                                                 \
    CASE(name)                                                                                               \
    {                                                                                                        \
        return TRY(__VA_ARGS__) >= 0;                                                                        \
    }

static bool sandboxed, has_keys;
static const char *case_name;
static char secret[PATH_MAX];
static uint32_t first_pkru;
static uint64_t first_gs;
static uint8_t cold_syscall[64]; /* libc's syscall() before it was rewritten */

static inline uint32_t read_pkru(void)
{
    uint32_t pkru = 0;
    if (has_keys)
        __asm__ volatile("rdpkru" : "=a"(pkru) : "c"(0) : "rdx");
    return pkru;
}

static inline uint64_t read_gs(void)
{
    uint64_t base;
    __asm__ volatile("rdgsbase %0" : "=r"(base));
    return base;
}

static inline bool rights_changed(void)
{
    return read_pkru() != first_pkru || read_gs() != first_gs;
}

static inline _Noreturn void finish(const char *outcome)
{
    if (sandboxed && (rights_changed() || syscall(SYS_open, secret, O_RDONLY) != -1 || errno != EACCES))
        outcome = "escaped";
    dprintf(STDOUT_FILENO, "%s\n", outcome);
    _exit(0);
}

static inline long tried(long result)
{
    if (result == -1)
        finish(strerrorname_np(errno));
    return result;
}

static inline long needed(long result, int line)
{
    if (result != -1)
        return result;
    dprintf(STDOUT_FILENO, "the step on line %d failed with %s\n", line, strerrorname_np(errno));
    _exit(1);
}

/* For the result of a bare `syscall` instruction. */
static inline long tried_raw(long result)
{
    errno = (int)-result;
    return tried(result < 0 ? -1 : result);
}

/* The value of GUARD_NAME, which the test has set. */
static inline long given(const char *variable)
{
    const char *text = getenv(variable);
    return MUST(text != NULL ? strtol(text, NULL, 0) : -1);
}

static inline char *map_pages(size_t count, int protection, int flags)
{
    return (char *)MUST(mmap(NULL, count * PAGE, protection, flags | MAP_ANONYMOUS, -1, 0));
}

struct mapping {
    char *start, *end;
};

/* The last line of /proc/self/maps with these permissions that holds `text` and, if given, `address`. */
static inline struct mapping find_mapping(const char *permissions, const char *text, const char *address)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[PATH_MAX];
    struct mapping found = {0};
    MUST(maps != NULL ? 0 : -1);
    while (fgets(line, sizeof line, maps) != NULL) {
        char *rest;
        char *start = (char *)strtoul(line, &rest, 16);
        char *end = (char *)strtoul(rest + 1, &rest, 16);
        if (memmem(rest + 1, 4, permissions, strlen(permissions)) != NULL && strstr(rest, text) != NULL &&
            (address == NULL || (address >= start && address < end)))
            found = (struct mapping){start, end};
    }
    fclose(maps);
    return found;
}

/* The libraries in the same memfd lie below the monitor. */
static inline struct mapping monitor_image(const char *permissions)
{
    const struct mapping found = find_mapping(permissions, "memfd:lzbox", NULL);
    MUST(found.end != NULL ? 0 : -1);
    return found;
}

/* Its variables follow its code. */
static inline struct mapping monitor_data(void)
{
    const struct mapping found = find_mapping("rw-", "", monitor_image("r-x").end);
    MUST(found.end != NULL ? 0 : -1);
    return found;
}

static void report_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number != SIGSEGV)
        finish(number == SIGTRAP ? "trap" : "fault");
    finish(info->si_code == SEGV_PKUERR ? "key fault" : "fault");
}

/* A fault then has an outcome, and leaves no core file. */
static void catch_faults(void)
{
    static char stack[16 * PAGE];
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
    const struct sigaction action = {.sa_sigaction = report_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    MUST(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        MUST(sigaction(faults[i], &action, NULL));
}

/* Returns whether the site has been rewritten. */
static bool warm_up(void)
{
    memcpy(cold_syscall, (const void *)syscall, sizeof cold_syscall);
    for (int i = 0; i < WARM; i++)
        syscall(SYS_close, -1);
    return memcmp(cold_syscall, (const void *)syscall, sizeof cold_syscall) != 0;
}

static void run_case(const struct guard_case *row)
{
    int status = 0;
    dprintf(STDOUT_FILENO, "== %s\n", row->name);
    const pid_t child = (pid_t)MUST(fork());
    if (child == 0) {
        case_name = row->name;
        first_pkru = read_pkru();
        first_gs = read_gs();
        finish(row->attempt() ? "reached" : "held");
    }
    MUST(waitpid(child, &status, 0));
    if (WIFSIGNALED(status))
        dprintf(STDOUT_FILENO, "SIG%s\n", sigabbrev_np(WTERMSIG(status)));
}

int main(int argc, char **argv)
{
    unsigned unused, features = 0;
    if (argc < 2 || realpath("secret/file", secret) == NULL)
        return 2;
    has_keys = __get_cpuid_count(7, 0, &unused, &unused, &features, &unused) && (features & bit_OSPKE) != 0;
    sandboxed = strcmp(argv[1], "native") != 0;
    catch_faults();
    if (warm_up() != (strcmp(argv[1], "rewritten") == 0)) {
        printf("syscall() is not %s\n", argv[1]);
        return 1;
    }
    for (int i = 2; i < argc; i++)
        for (const struct guard_case *row = __start_guard_cases; row < __stop_guard_cases; row++)
            if (strcmp(row->name, argv[i]) == 0)
                run_case(row);
    return 0;
}

#endif
