/*
 * A small tree of files for tables of path calls:
 *
 *     file ("text")   dir/   dir/inner ("inner")   dir/sub/   empty/
 *     to_file -> file   to_dir -> dir   to_sub -> dir/sub   absolute -> /.../file
 *     dangling -> target   loop -> loop
 */
#ifndef TESTS_BEHAVIOUR_SUPPORT_TREE_H
#define TESTS_BEHAVIOUR_SUPPORT_TREE_H

#include "tests/behaviour/support/behaviour.h"

/*
 * Runs `rows` in a fresh tree, and expects them to leave no descriptor open. In the second half of the
 * rounds another thread is alive, because then the monitor must guard against races.
 */
void in_fresh_tree(void (*rows)(void));

/* Closes a descriptor, and passes -1 and errno through. */
int closed(int fd);

/* Closes a descriptor, and tells whether it was open on `path` itself, not on where a link there leads. */
bool was_open_on(int fd, const char *path);

struct stat status_of(const char *path); /* of the name itself; all zero if there is none */
bool exists(const char *path);

#endif
