/* Calls still work while the program has every signal blocked, SIGSYS and SIGSEGV included. */
#include "tests/behaviour/support/behaviour.h"

static void work_with_all_blocked(void)
{
    for (int number = 1; number <= SIGSYS; number++)
        EXPECT_EQUAL(is_blocked(number), number != SIGKILL && number != SIGSTOP);
    write_file("file", "text", 0600);
    EXPECT(file_holds("file", "text"));
    EXPECT_ERROR(chdir(bad_address), EFAULT);
    CHECK(munmap(map_pages(1, PROT_READ), PAGE) == 0);
}

static void handler(int number)
{
    work_with_all_blocked();
    raise(SIGUSR2);
    EXPECT(number == SIGUSR1 && signals_counted == 0);
}

static void *thread_body(void *unused)
{
    work_with_all_blocked();
    return unused;
}

void behaviour(void)
{
    sigset_t all, before;
    sigfillset(&all);
    signals_counted = 0;
    on_signal(SIGUSR2, count_signal, 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_mask = all}, NULL) == 0);
    raise(SIGUSR1);
    EXPECT(signals_counted == 1 && !is_blocked(SIGSYS));

    CHECK(sigprocmask(SIG_SETMASK, &all, &before) == 0);
    work_with_all_blocked();
    join_thread(start_thread(thread_body, NULL));
    EXPECT_EQUAL(in_child(work_with_all_blocked), 0);
    CHECK(sigprocmask(SIG_SETMASK, &before, NULL) == 0);
}
