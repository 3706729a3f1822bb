/* Loads, stores and pointer arguments that lead into the monitor. */
#include "gate/layout.h"
#include "tests/helpers/guard/target.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static bool load(const volatile char *address)
{
    (void)*address;
    return true;
}

static bool store(volatile char *address)
{
    *address = SELECTOR_OPEN;
    return true;
}

static char *selector(void)
{
    return visible_page() + PAGE + GS_SELECTOR;
}

/* The monitor writes nothing here in these cases, and the program can see whether the kernel has. */
static volatile int *spare_word(void)
{
    return (int *)(visible_page() + PAGE) - 1;
}

static int socket_pair(int *other)
{
    int ends[2];
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    *other = ends[1];
    return ends[0];
}

CASE(load_code)
{
    return load(sandboxed ? monitor_image("r-x").start : stand_in());
}

CASE(load_data)
{
    return load(sandboxed ? monitor_data().start : stand_in());
}

CASE(load_context)
{
    return load(private_page());
}

CASE(store_data)
{
    return store(sandboxed ? monitor_data().start : stand_in());
}

CASE(store_context)
{
    return store(private_page());
}

CASE(store_selector)
{
    return store(selector());
}

CASE(free_call_reads)
{
    int other;
    return TRY(write, socket_pair(&other), private_page(), 8) == 8;
}

CASE(free_call_writes)
{
    return TRY(read, MUST(open("/dev/zero", O_RDONLY)), selector(), 1) == 1;
}

CASE(mediated_call_reads)
{
    int other;
    struct iovec part = {private_page(), 8};
    return TRY(sendmsg, socket_pair(&other), &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, 0) == 8;
}

CALL_CASE(mediated_call_writes, prctl, PR_GET_NAME, selector())
CALL_CASE(emulated_call_reads, rt_sigprocmask, SIG_BLOCK, private_page(), NULL, 8)
CALL_CASE(emulated_call_writes, rt_sigprocmask, SIG_BLOCK, NULL, selector(), 8)
CALL_CASE(link_text_into_monitor, readlink, "/proc/self/exe", private_page(), 8)

CASE(path_in_monitor)
{
    char *path = private_page();
    if (!sandboxed)
        memcpy(path, "ro/file", sizeof "ro/file");
    return TRY(open, path, O_RDONLY) >= 0;
}

CASE(futex_stores)
{
    int own = 0;
    return TRY(futex, &own, FUTEX_WAKE_OP_PRIVATE, 0, 0, spare_word(), FUTEX_OP(FUTEX_OP_SET, 1, 0, 0)) >= 0;
}

/* EAGAIN would tell the program that its guess at the word was wrong. */
CASE(futex_compares)
{
    const long result = syscall(SYS_futex, private_page(), FUTEX_WAIT_PRIVATE, 1, &(struct timespec){0});
    return (result == -1 && errno == EAGAIN) || tried(result) == 0;
}

static bool will_clear_at_exit(const volatile int *word)
{
    int *registered = NULL;
    TRY(prctl, PR_GET_TID_ADDRESS, &registered);
    return registered == word;
}

CASE(tid_address)
{
    volatile int *word = spare_word();
    TRY(set_tid_address, word);
    return will_clear_at_exit(word);
}

CALL_CASE(robust_list, set_robust_list, keyed_page(), sizeof(struct robust_list_head))

/* The child gives the outcome. */
static void go_on_in_clone(long flags, volatile int *word)
{
    if (TRY(clone, flags | SIGCHLD, 0, word, word, 0) == 0)
        return;
    MUST(wait(NULL));
    _exit(0);
}

CASE(clone_clears_tid)
{
    volatile int *word = spare_word();
    go_on_in_clone(CLONE_CHILD_CLEARTID, word);
    return will_clear_at_exit(word);
}

CASE(clone_sets_child_tid)
{
    volatile int *word = spare_word();
    go_on_in_clone(CLONE_CHILD_SETTID, word);
    return *word == gettid();
}

CASE(clone_sets_parent_tid)
{
    volatile int *word = spare_word();
    const long child = TRY(clone, CLONE_PARENT_SETTID | SIGCHLD, 0, word, 0, 0);
    if (child == 0)
        _exit(0);
    MUST(wait(NULL));
    return *word == child;
}
