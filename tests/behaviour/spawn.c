/* posix_spawn applies its actions and attributes, and hands the child's exec error back. */
#include "tests/behaviour/support/behaviour.h"

#include <spawn.h>

void behaviour_child(int argc, char **argv)
{
    (void)argc, (void)argv;
    EXPECT(is_blocked(SIGHUP) && !is_blocked(SIGSYS));
    EXPECT(signal(SIGPIPE, SIG_DFL) == SIG_DFL && getpgrp() == getpid());
    EXPECT_ERROR(fcntl(STDIN_FILENO, F_GETFD), EBADF);
    dprintf(STDOUT_FILENO, "%s", getenv("WORD"));
}

void behaviour(void)
{
    char *argv[] = {this_program, (char[]){"child"}, NULL}, *envp[] = {(char[]){"WORD=spawned"}, NULL};
    posix_spawn_file_actions_t actions;
    CHECK(posix_spawn_file_actions_init(&actions) == 0);
    CHECK(posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "out", O_WRONLY | O_CREAT, 0600) == 0);
    CHECK(posix_spawn_file_actions_addclose(&actions, STDIN_FILENO) == 0);

    posix_spawnattr_t attributes;
    sigset_t blocked = only(SIGHUP), reset = only(SIGPIPE);
    CHECK(posix_spawnattr_init(&attributes) == 0);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setsigdefault(&attributes, &reset);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    signal(SIGPIPE, SIG_IGN);

    pid_t child;
    CHECK(posix_spawn(&child, this_program, &actions, &attributes, argv, envp) == 0);
    EXPECT_EQUAL(wait_status(child), 0);
    EXPECT(file_holds("out", "spawned"));
    EXPECT(!is_blocked(SIGHUP) && signal(SIGPIPE, SIG_DFL) == SIG_IGN);

    EXPECT_EQUAL(posix_spawn(&child, "missing", NULL, NULL, argv, envp), ENOENT);
    EXPECT_EQUAL(posix_spawn(&child, "out", NULL, NULL, argv, envp), EACCES);
    CHECK(unlink("out") == 0 && posix_spawn_file_actions_destroy(&actions) == 0);
}
