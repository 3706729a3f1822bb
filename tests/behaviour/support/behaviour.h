/* What every program in tests/behaviour shares. It defines behaviour(); main() is in behaviour.c. */
#ifndef TESTS_BEHAVIOUR_SUPPORT_BEHAVIOUR_H
#define TESTS_BEHAVIOUR_SUPPORT_BEHAVIOUR_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A site is rewritten after 8 trapped calls, so the early rounds run trapped and the later ones rewritten. */
enum { ROUNDS = 24, PAGE = 4096 };

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Never mapped: it lies below vm.mmap_min_addr. Volatile, or the compiler objects to its use. */
extern void *volatile bad_address;

extern int this_round;
extern const char *this_mode; /* native, trapped, rewritten or intercepted */
extern const char *this_case; /* a table's current row, for the failure message */
extern char this_program[PATH_MAX];

/* One round. It runs in a new, empty working folder that all rounds share. */
void behaviour(void);

/* Optional: runs instead of the rounds when the first argument is "child". */
void behaviour_child(int argc, char **argv);

/* CHECK ends the test. EXPECT fails it at the end of the round, so that a table shows all its bad rows. */
#define CHECK(condition) ((condition) ? (void)0 : fail_now(__FILE__, __LINE__, #condition))
#define EXPECT(condition) ((condition) ? (void)0 : fail_later(__FILE__, __LINE__, #condition))
#define EXPECT_EQUAL(value, wanted) expect_equal(__FILE__, __LINE__, #value, (long)(value), (long)(wanted))
#define EXPECT_OK(call) expect_errno(__FILE__, __LINE__, #call, (long)(call), 0)
#define EXPECT_ERROR(call, error) expect_errno(__FILE__, __LINE__, #call, (long)(call), error)

_Noreturn void fail_now(const char *file, int line, const char *what);
void fail_later(const char *file, int line, const char *what);
void expect_equal(const char *file, int line, const char *what, long value, long wanted);
void expect_errno(const char *file, int line, const char *what, long result, int wanted);
_Noreturn void skip(const char *reason);

/* Ends a process with 0, or with 1 if an EXPECT failed. */
_Noreturn void finish(void);

/* process.c */
int wait_status(pid_t child);
int in_child(void (*body)(void)); /* returns the wait status */
long execute(const char *path, const char *const argv[], const char *const envp[]);
pthread_t start_thread(void *(*body)(void *), void *argument);
void *join_thread(pthread_t thread);
void wait_until_asleep(pid_t tid);
void *map_pages(size_t count, int protection);

/* signals.c */
typedef void signal_handler(int number, siginfo_t *info, void *context);
extern atomic_int signals_counted;
signal_handler count_signal;
void on_signal(int number, signal_handler *handler, int flags);
sigset_t only(int number);
void block(int number);
void unblock(int number);
bool is_blocked(int number);
bool is_pending(int number);
void alarm_in(long microseconds); /* one SIGALRM */

/* files.c */
void write_bytes(const char *path, const void *bytes, size_t size, mode_t mode);
void write_file(const char *path, const char *text, mode_t mode);
size_t read_file(const char *path, void *buffer, size_t capacity);
bool file_holds(const char *path, const char *text);
bool link_reads(const char *path, const char *target);
int lowest_free_descriptor(void);
void remove_tree(const char *path);

#endif
