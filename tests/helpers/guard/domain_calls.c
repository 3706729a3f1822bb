/* Usage: domain_calls CASE. What a program may expect of a call into a domain. */
#include "tests/helpers/guard/domain/caller.h"

#include <setjmp.h>
#include <xmmintrin.h>

enum { THREADS = 4, ROUNDS = 2000, FLAG_DF = 0x400 };

static volatile long handled, words[2];
static sigjmp_buf back;

static void arguments(void)
{
    REQUIRE(VAULT("digits", 1, 2, 3, 4) == 1234);
    REQUIRE(VAULT("add", 5) == 5 && OTHER("add", 1) == 1 && VAULT("add", 5) == 10);
    REQUIRE(lz_domain_find("vault", "stains") == -ENOENT && lz_domain_find("vault", "memcpy") == -ENOENT);
    REQUIRE(lz_domain_find("nobody", "add") == -ENOENT && lz_domain_find(NULL, "add") == -EFAULT);
    REQUIRE(lz_domain_call(-ENOENT, 0, 0, 0, 0) == -ENOENT);
}

static void outside_lzbox(void)
{
    REQUIRE(lz_domain_call(lz_domain_find("vault", "add"), 0, 0, 0, 0) == -ENOSYS);
}

static void programs_memory(void)
{
    char text[] = "abcdef";
    REQUIRE(VAULT("move", text + 1, text, 4) == (long)(text + 1) && strcmp(text, "aabcdf") == 0);
    REQUIRE(VAULT("move", text, text + 2, 3) == (long)text && strcmp(text, "bcdcdf") == 0);
    REQUIRE(VAULT("outside", text, sizeof text) == 1 && VAULT("outside", text, SIZE_MAX) == 0);
    REQUIRE(VAULT("outside", PAGE, VAULT("address_of", PLACE_DATA)) == 0);
    for (long place = 0; place < PLACES; place++)
        REQUIRE(VAULT("outside", VAULT("address_of", place), 1) == 0);
}

static void secrets(void)
{
    REQUIRE(VAULT("secret_size", "key") == 6 && VAULT("peek", VAULT("address_of", PLACE_SECRET)) == 'S');
    REQUIRE(VAULT("secret_size", "empty") == 0);
    REQUIRE(VAULT("secret_size", "ke") == -1 && OTHER("secret_size", "key") == -1);
}

static void after_exec(void)
{
    REQUIRE(VAULT("add", 1) == 1);
    execl("/proc/self/exe", "domain_calls", "fresh", NULL);
    REQUIRE(false);
}

static void fresh(void)
{
    REQUIRE(VAULT("add", 0) == 0);
    secrets();
}

static void heap(void)
{
    const long first = VAULT("allocate", 100);
    const long second = VAULT("allocate", 100);
    REQUIRE(first != 0 && first % 16 == 0 && labs(second - first) >= 100);
    VAULT("release", first);
    REQUIRE(VAULT("allocate", 90) == first);
    REQUIRE(VAULT("poke", VAULT("allocate", 4000000) + 3999999) == 1);
    REQUIRE(VAULT("allocate", 1 << 24) == 0 && VAULT("allocate", -1) == 0);
}

static void system_calls(void)
{
    int ends[2];
    char text[8] = {0};
    REQUIRE(pipe(ends) == 0 && VAULT("call", SYS_write, ends[1], VAULT("address_of", PLACE_SECRET), 6) == 6);
    REQUIRE(read(ends[0], text, sizeof text) == 6 && strcmp(text, "Secret") == 0);
    const long path = VAULT("allocate", 16);
    VAULT("move", path, "/dev/null", 10);
    REQUIRE(VAULT("call", SYS_open, path, O_RDONLY) >= 0);
    REQUIRE(VAULT("call", SYS_open, "secret", O_RDONLY) == -EACCES);
    static const long refused[] = {SYS_fork, SYS_clone,      SYS_execve,
                                   SYS_exit, SYS_exit_group, SYS_rt_sigreturn};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        REQUIRE(VAULT("call", refused[i]) == -EPERM);
}

static void under_plugin(void)
{
    REQUIRE(getppid() == 0 && VAULT("call", SYS_getppid) == 1 && OTHER("call", SYS_getppid) == -EPERM);
}

static void nested(void)
{
    REQUIRE(VAULT("nest", entry_of("other", "digits")) == -EDEADLK);
    REQUIRE(VAULT("nest", entry_of("vault", "digits")) == -EDEADLK);
    REQUIRE(OTHER("digits", 1, 2, 3, 4) == 1234);
}

static void count_and_call(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    require_no_stain(context);
    handled = OTHER("add", 1);
}

static void signal_is_held(void)
{
    static const int numbers[] = {SIGUSR1, SIGSEGV, SIGSYS};
    for (long i = 0; i < (long)COUNT_OF(numbers); i++) {
        handle(numbers[i], count_and_call, 0);
        REQUIRE(VAULT("send_signal", gettid(), numbers[i], &handled) == i && handled == i + 1);
    }
}

/* The program has blocked a signal that is pending, and the domain waits under an empty mask. */
static void waits_under_mask(void)
{
    static const uint64_t empty, usr1 = 1U << (SIGUSR1 - 1);
    const long mask = (long)&empty;
    const long moment = (long)(long[]){0, 1000000};
    const long events = (long)(uint64_t[2]){0};
    const long epoll = syscall(SYS_epoll_create1, 0);
    const long waits[][7] = {{SYS_ppoll, 0, 0, moment, mask, sizeof empty},
                             {SYS_pselect6, 0, 0, 0, 0, moment, (long)(long[]){mask, sizeof empty}},
                             {SYS_epoll_pwait, epoll, events, 1, 1, mask, sizeof empty},
                             {SYS_epoll_pwait2, epoll, events, 1, moment, mask, sizeof empty}};
    handle(SIGUSR1, count_and_call, 0);
    REQUIRE(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &usr1, NULL, sizeof usr1) == 0 && raise(SIGUSR1) == 0);
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        const long result = VAULT("call_with_six", waits[i][0], &waits[i][1]);
        REQUIRE(handled == 0 && result == -EPERM);
    }
    REQUIRE(VAULT("call", SYS_ppoll, 0, 0, moment) == 0);
}

/* The domain makes a file as mkstemp does, and a call whose spare arguments are secret. */
static void reported(void)
{
    const long open_new[6] = {
        (long)"private/tmpAb3xQz", O_RDWR | O_CREAT | O_EXCL, 0600, STAIN, STAIN, STAIN};
    REQUIRE(VAULT("call_with_six", SYS_open, open_new) >= 0);
}

static bool is_asleep(pid_t thread)
{
    char text[256] = {0};
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread);
    const int fd = open(text, O_RDONLY);
    REQUIRE(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strstr(text, ") S ") != NULL;
}

static void *interrupt_main(void *unused)
{
    while (!is_asleep(getpid()))
        sched_yield();
    REQUIRE(tgkill(getpid(), getpid(), SIGUSR1) == 0);
    return unused;
}

static void blocking_call(void)
{
    const long call = entry_of("vault", "call");
    handle(SIGUSR1, count_and_call, 0);
    start_thread(interrupt_main, NULL);
    REQUIRE(lz_domain_call(call, SYS_pause, 0, 0, 0) == -EINTR && handled == 1);
}

static void *add_often(void *stack)
{
    const long add = entry_of("vault", "add");
    *(long *)stack = VAULT("address_of", PLACE_STACK);
    for (int i = 0; i < ROUNDS; i++)
        lz_domain_call(add, 1, 0, 0, 0);
    return NULL;
}

static void threads(void)
{
    long stacks[THREADS];
    pthread_t started[THREADS];
    const long own = VAULT("address_of", PLACE_STACK);
    for (size_t i = 0; i < THREADS; i++)
        started[i] = start_thread(add_often, &stacks[i]);
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(started[i], NULL) == 0 && stacks[i] != own);
    REQUIRE(VAULT("add", 0) == (long)THREADS * ROUNDS);
}

static void many_calls(void)
{
    const long add = entry_of("vault", "add");
    for (long i = 1; i <= 100000; i++)
        REQUIRE(lz_domain_call(add, 1, 0, 0, 0) == i);
}

static void jump_back(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    siglongjmp(back, 1);
}

static void jump_from_handler(void)
{
    handle(SIGUSR1, jump_back, 0);
    if (sigsetjmp(back, 1) == 0) {
        VAULT("send_signal", gettid(), SIGUSR1, &handled);
        REQUIRE(false);
    }
    REQUIRE(has_program_rights() && VAULT("add", 1) == 1);
}

static void *linger(void *unused)
{
    handled = VAULT("linger", words);
    pthread_testcancel();
    return unused;
}

static pthread_t start_lingering(void)
{
    const pthread_t thread = start_thread(linger, NULL);
    while (words[0] == 0)
        sched_yield();
    return thread;
}

static void cancellation(void)
{
    void *result = NULL;
    const pthread_t thread = start_lingering();
    REQUIRE(pthread_cancel(thread) == 0);
    words[1] = 9;
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && handled == 9);
}

/* The child's new thread gets the context of the one that was in the domain. */
static void forked(void)
{
    long stack = 0;
    VAULT("add", 1);
    start_lingering();
    const pid_t child = fork_child();
    if (child == 0) {
        REQUIRE(pthread_join(start_thread(add_often, &stack), NULL) == 0);
        _exit(VAULT("add", 0) != 1 + ROUNDS);
    }
    REQUIRE(wait_for(child) == 0 && VAULT("add", 0) == 1);
}

static void controls(void)
{
    const long entry = entry_of("vault", "controls");
    const uint32_t unusual = _MM_ROUND_UP | _MM_MASK_MASK;
    _mm_setcsr(unusual);
    __asm__ volatile("std");
    const long seen = lz_domain_call(entry, 0, 0, 0, 0);
    __asm__ volatile("cld");
    REQUIRE((uint32_t)seen == _MM_MASK_MASK && (seen >> 32 & FLAG_DF) == 0 && _mm_getcsr() == unusual);
}

static void step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    require_no_stain(context);
    handled++;
}

FUNCTION(set_flags, "push %rdi\npopfq\nret");
void set_flags(uint64_t flags);

static void trap_flag(void)
{
    const long add = entry_of("vault", "add");
    handle(SIGTRAP, step, 0);
    set_flags(FLAG_TF);
    const long result = lz_domain_call(add, 1, 0, 0, 0);
    set_flags(0);
    REQUIRE(result == -EPERM && handled > 0 && VAULT("add", 0) == 0);
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {
        NAMED(arguments),      NAMED(outside_lzbox),    NAMED(programs_memory),
        NAMED(secrets),        NAMED(after_exec),       NAMED(fresh),
        NAMED(heap),           NAMED(system_calls),     NAMED(nested),
        NAMED(signal_is_held), NAMED(waits_under_mask), NAMED(reported),
        NAMED(blocking_call),  NAMED(threads),          NAMED(cancellation),
        NAMED(forked),         NAMED(controls),         NAMED(trap_flag),
        NAMED(under_plugin),   NAMED(many_calls),       NAMED(jump_from_handler),
    };
    REQUIRE(argc == 2);
    return run_case(cases, COUNT_OF(cases), argv[1]);
}
