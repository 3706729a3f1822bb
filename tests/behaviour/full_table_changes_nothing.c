/* An open that fails for want of a descriptor neither creates nor truncates, whatever other threads do. */
#include "tests/behaviour/support/behaviour.h"

#include <sys/resource.h>

enum { TRIES = 200 };

static atomic_bool done;

/* Natively this needs no descriptor. The monitor takes one above the limit. */
static void *keep_changing_mode(void *unused)
{
    while (!done)
        CHECK(chmod("other", 0600) == 0);
    return unused;
}

static void open_with_full_table(void)
{
    const rlim_t size = (rlim_t)lowest_free_descriptor();
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){size, size + 32}) == 0);
    const pthread_t thread = start_thread(keep_changing_mode, NULL);
    for (int i = 0; i < TRIES; i++) {
        EXPECT_ERROR(open("kept", O_WRONLY | O_TRUNC), EMFILE);
        EXPECT_ERROR(open("new", O_WRONLY | O_CREAT, 0600), EMFILE);
    }
    done = true;
    join_thread(thread);
}

void behaviour(void)
{
    write_file("kept", "text", 0600);
    write_file("other", "", 0600);
    EXPECT_EQUAL(in_child(open_with_full_table), 0);
    EXPECT(file_holds("kept", "text"));
    EXPECT_ERROR(access("new", F_OK), ENOENT);
}
