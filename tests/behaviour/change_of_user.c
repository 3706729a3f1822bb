/* A change of user reaches every thread, and paths and execve work afterwards, below a closed folder too. */
#include "tests/behaviour/support/behaviour.h"

#include <grp.h>

static pthread_barrier_t changed;
static uid_t user;
static gid_t group;

void behaviour_child(int argc, char **argv)
{
    (void)argc;
    EXPECT_EQUAL(geteuid(), strtol(argv[2], NULL, 10));
    EXPECT(file_holds("link", "text"));
}

static void *witness(void *unused)
{
    pthread_barrier_wait(&changed);
    EXPECT(geteuid() == user && getegid() == group);
    return unused;
}

static void change_and_work(void)
{
    int program = open(this_program, O_RDONLY | O_CLOEXEC);
    CHECK(chdir("closed/own") == 0 && chmod("..", 0) == 0);
    CHECK(pthread_barrier_init(&changed, NULL, 2) == 0);
    pthread_t thread = start_thread(witness, NULL);
    if (geteuid() == 0)
        EXPECT_OK(setgroups(1, &group));
    EXPECT_OK(setresgid(group, group, group));
    EXPECT_OK(setresuid(user, user, user));
    pthread_barrier_wait(&changed);
    join_thread(thread);
    EXPECT_ERROR(setuid(0), EPERM);

    write_file("file", "text", 0600);
    EXPECT_OK(symlink("file", "link"));
    EXPECT_OK(chmod("link", 0400));
    EXPECT_ERROR(open("link", O_WRONLY), EACCES);
    EXPECT_ERROR(open("../own/file", O_RDONLY), EACCES);

    char text[16];
    snprintf(text, sizeof text, "%u", user);
    EXPECT_OK(fexecve(program, (char *[]){this_program, (char[]){"child"}, text, NULL}, environ));
}

void behaviour(void)
{
    enum { NOBODY = 65534 };
    user = geteuid() ? geteuid() : NOBODY;
    group = geteuid() ? getegid() : NOBODY;
    CHECK(mkdir("closed", 0700) == 0 && mkdir("closed/own", 0700) == 0);
    CHECK(chown("closed/own", user, group) == 0);
    EXPECT_EQUAL(in_child(change_and_work), 0);
    CHECK(chmod("closed", 0700) == 0);
    remove_tree("closed");
}
