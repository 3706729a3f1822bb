/* An access that every protection of a page allows never faults, however the protection changes meanwhile. */
#include "tests/behaviour/support/behaviour.h"

#include <setjmp.h>

enum { DATA = PROT_READ | PROT_WRITE, CODE = PROT_READ | PROT_EXEC, RET = 0xc3 };

static uint8_t *page;
static atomic_bool done;
static sigjmp_buf faulted;

static void *keep_storing(void *unused)
{
    while (!done) {
        ++*(volatile uint8_t *)(page + PAGE / 2);
        /* The monitor makes this store for the kernel. */
        EXPECT_OK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, page + PAGE / 4, 8));
    }
    return unused;
}

static void *keep_running(void *unused)
{
    while (!done)
        ((void (*)(void))(uintptr_t)page)();
    return unused;
}

static void toggle(int sharing, int other, void *(*rival)(void *))
{
    page = mmap(NULL, PAGE, DATA | CODE, sharing | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    *page = RET;
    done = false;
    pthread_t thread = start_thread(rival, NULL);
    for (int i = 0; i < 40; i++) {
        CHECK(mprotect(page, PAGE, DATA | CODE) == 0);
        *(volatile uint8_t *)page = RET;
        ((void (*)(void))(uintptr_t)page)();
        CHECK(mprotect(page, PAGE, other) == 0);
    }
    done = true;
    join_thread(thread);
    CHECK(munmap(page, PAGE) == 0);
}

static void jump_back(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    siglongjmp(faulted, 1);
}

/* The monitor tries a faulting access again after a change, and must still deliver a true fault. */
static void true_fault(void)
{
    page = map_pages(1, DATA | CODE);
    CHECK(mprotect(page, PAGE, PROT_READ) == 0);
    on_signal(SIGSEGV, jump_back, 0);
    if (sigsetjmp(faulted, 1) == 0) {
        *(volatile uint8_t *)page = 1;
        CHECK(false);
    }
}

void behaviour(void)
{
    toggle(MAP_PRIVATE, DATA, keep_storing);
    toggle(MAP_PRIVATE, CODE, keep_running);
    toggle(MAP_SHARED, DATA, keep_storing);
    toggle(MAP_SHARED, CODE, keep_running);
    EXPECT_EQUAL(in_child(true_fault), 0);
}
