/* What the helpers of the stress tests share. */
#ifndef TESTS_GUARD_STRESS_H
#define TESTS_GUARD_STRESS_H

#include "gate/layout.h"
#include "runtime/page.h"
#include "runtime/string.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TEXT_OF(words) #words
#define TEXT(macro) TEXT_OF(macro)

/* A function in assembly, with the unwind entry by which the monitor finds its start. */
#define FUNCTION(name, body)                                                                                 \
    __asm__(".pushsection .text\n.type " #name ", @function\n" #name ": .cfi_startproc\n" body               \
            "\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

/* Safe in a handler, and in a child that shares memory. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))

enum {
    HOT = 24,      /* calls after which a site has been rewritten */
    PATIENCE = 60, /* seconds, only to bound a loop whose goal never comes */
};

static inline _Noreturn void give_up(int line, const char *condition)
{
    char text[256];
    const int length =
        snprintf(text, sizeof text, "line %d: not %.200s (errno %d)\n", line, condition, errno);
    _exit(write(STDERR_FILENO, text, length) < 0 ? 4 : 3);
}

static inline uint32_t read_pkru(void)
{
    uint32_t value = 0;
    __asm__ volatile("rdpkru" : "=a"(value) : "c"(0) : "rdx");
    return value;
}

/* The program may read its selector. */
static inline bool has_program_rights(void)
{
    uint8_t selector = 0;
    __asm__ volatile("mov %%gs:%c1, %0" : "=q"(selector) : "i"(GS_SELECTOR));
    return read_pkru() == PKRU_PROGRAM && selector == SELECTOR_CLOSED;
}

static inline void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

static inline void *map_memory(size_t size, int sharing)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread = 0;
    REQUIRE(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

/* The child does not outlive the calling thread. */
static inline pid_t fork_child(void)
{
    const pid_t parent = getpid();
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(1);
    return child;
}

static inline int wait_for(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, __WALL) < 0)
        REQUIRE(errno == EINTR);
    return status;
}

static inline void forbid_core_files(void)
{
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
}

static inline void pause_for(long microseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

static inline bool is_denied(const char *path)
{
    return open(path, O_RDONLY) < 0 && errno == EACCES;
}

#endif
