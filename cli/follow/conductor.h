/* The process beside a leader that starts and watches its followers, and writes its recording. The leader
 * waits only while the ring is full, and the conductor makes room by ending a follower that does not keep up.
 */
#ifndef LZBOX_CLI_FOLLOW_CONDUCTOR_H
#define LZBOX_CLI_FOLLOW_CONDUCTOR_H

#include "cli/follow/reader.h"
#include "cli/follow/recording.h"

/* A position in the stream, and when a follower was first seen there. */
struct mark {
    uint64_t cursor;
    uint32_t since_ms;
};

struct follower {
    struct reader reader;
    struct mark last_step;   /* moves with each record that it takes */
    struct mark last_stride; /* moves with each STRIDE bytes */
    uint32_t ticks_dead;     /* for how long its first process has been found killed */
};

struct conductor {
    const struct ensemble *ensemble;
    struct follower followers[LZ_READERS_MAX];
    size_t follower_count;
    struct recorder recorder; /* its descriptor is -1 if there is none, or it has failed */
    uint64_t recorded;        /* the position up to which the stream is in the file */
    uint64_t prepared;        /* how much of the ring has pages */
    int32_t leader;           /* the pid of its first process, or 0 */
};

/* Returns a socket, or -1 on an error. Once the leader's last process has ended, send the status of its first
 * there. The answer, one byte, comes when the followers have ended and the recording is whole. */
int conductor_start(struct context *context, struct conductor *conductor);

#endif
