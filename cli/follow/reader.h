/* A follower or a replay, as its conductor sees it: a sandbox of its own, in one process group. */
#ifndef LZBOX_CLI_FOLLOW_READER_H
#define LZBOX_CLI_FOLLOW_READER_H

#include "cli/options/options.h"
#include "include/lzbox/stream.h"

#include <sys/types.h>

/* Becomes the program, in `environment` and not the profile's. Returns an exit status on failure. */
typedef int sandbox_runner(struct context *context, const struct options *options, char **environment);

/* What the readers of one run share. */
struct ensemble {
    const struct options *options;
    sandbox_runner *run;
    char **environment;
    int stream_fd;
    struct lz_stream *stream;
};

struct reader {
    const char *name; /* for messages */
    char *const *command;
    struct lz_reader *shared;
    pid_t group;    /* the pid of its first process; 0 once the reader has been ended */
    bool has_ended; /* that process has, with `status` */
    int status;
};

bool ensemble_open(struct context *context, struct ensemble *ensemble);

/* The value of --plugin for a leader, or with `settings` for a reader. */
const char *ensemble_plugin(struct context *context, const struct ensemble *ensemble, const char *settings);

/* A recorded program and its replay run without ASLR, so that what depends on addresses is the same. */
bool fix_addresses(struct context *context);

/* `folder` is where it starts, or NULL. A replay keeps standard output. */
bool reader_start(struct context *context, const struct ensemble *ensemble, uint32_t index,
                  const char *folder, struct reader *reader);

/* Returns why the reader cannot go on, as a clause, or NULL. */
const char *reader_trouble(struct context *context, const struct ensemble *ensemble, struct reader *reader);

/* Says how the first process has ended, as a clause. */
const char *reader_ending(struct context *context, const struct reader *reader);

void reader_end(struct reader *reader);

#endif
