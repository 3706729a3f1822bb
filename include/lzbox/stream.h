/* The stream of a leader's calls, as the plugin `follow` and the lzbox command share it in memory. A
 * recording holds the same records, so a change to them needs a new format; docs/replay.md describes it.
 *
 * All threads of the leader append to one ring, and each reader takes the records in that order. */
#ifndef LZBOX_STREAM_H
#define LZBOX_STREAM_H

#include <stdatomic.h>
#include <stdint.h>

#define LZ_RING_SIZE (UINT64_C(64) << 20)
#define LZ_RECORD_MAX 65536U
#define LZ_READERS_MAX 8
#define LZ_BELLS 256
#define LZ_PAIRS 32768
#define LZ_EXCERPT 48

/* A message is the data of one or more records of a thread. A buffer in it is a struct lz_item and its bytes.
 */
enum lz_message {
    LZ_MESSAGE_START = 1, /* a thread or a program starts: its tid in 32 bits, and for a program AT_RANDOM */
    LZ_MESSAGE_CALL,      /* a call is about to be made: its six arguments, and the buffers that it reads */
    LZ_MESSAGE_RESULT,    /* the result in 64 bits, and the buffers that the call wrote */
    LZ_MESSAGE_SIGNAL,    /* a handler runs: the siginfo_t */
    LZ_MESSAGE_EXEC,      /* execve has passed its checks: no data */
    LZ_MESSAGE_RDTSC,     /* the counter in 64 bits */
};

#define LZ_RECORD_CONTINUES 1U /* the thread's next record is part of the same message */
#define LZ_RECORD_SIGNALLED 2U /* a result, and the signal whose handler runs before the call returns */
#define LZ_RECORD_ASTRAY 4U    /* a signal whose handler ran between calls, where no reader can follow */

struct lz_record {
    uint32_t size; /* with this header. The next record starts at a multiple of 8 */
    uint8_t message, flags;
    uint16_t number; /* of the call */
    uint64_t thread; /* lz_thread_id */
    int32_t pid;     /* in the leader */
    uint32_t ran_ms; /* roughly how long the thread took to get here from its last message */
};

struct lz_item {
    uint64_t size;
    uint32_t index; /* of the argument */
    char type[4];   /* the start of lz_buffer's type */
};

enum lz_difference {
    LZ_OTHER_STEP,     /* the values are the kinds of message */
    LZ_OTHER_ARGUMENT, /* the values are the arguments */
    LZ_OTHER_SIZE,     /* the values are the sizes of a buffer */
    LZ_OTHER_BYTES,    /* the first value is the offset of the excerpts */
    LZ_OTHER_RESULT,   /* of a call that both make; the values are the results */
};

/* Each pair is the leader's and then the reader's. */
struct lz_divergence {
    uint32_t difference, index;
    int32_t pid;
    int32_t fault; /* the signal of a fault that the reader was handling, or 0 */
    uint32_t number[2];
    uint64_t value[2];
    uint32_t length;
    uint8_t excerpt[2][LZ_EXCERPT];
};

enum lz_reader_state { LZ_FOLLOWING, LZ_DIVERGING, LZ_DIVERGED };

/* A follower or a replay. Only the thread that the next record belongs to may move the cursor. */
struct lz_reader {
    _Alignas(64) _Atomic uint64_t cursor;
    _Atomic uint32_t state; /* the thread that makes it LZ_DIVERGING fills in `divergence` */
    struct lz_divergence divergence;
    _Atomic uint32_t bells[LZ_BELLS]; /* by thread id; odd while a thread sleeps there */
    /* Which process of the reader stands for which of the leader, by the latter's pid. A collision loses the
     * older pair, which only makes the report of a crash less exact. */
    struct lz_pair {
        _Atomic int32_t leader, own;
    } pairs[LZ_PAIRS];
};

/* Positions count bytes from the start of the stream. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each writer has its own cache line */
struct lz_stream {
    /* The command's conductor writes these. */
    uint64_t seed;           /* chooses the addresses that the versions share; 0 if they run without ASLR */
    int32_t conductor;       /* its pid */
    _Atomic uint32_t now_ms; /* a coarse clock, which is also woken when `tail` has moved */
    _Atomic uint32_t abandoned; /* nothing reads the stream any more */
    _Atomic uint64_t tail;      /* every reader has passed this */

    _Alignas(64) _Atomic uint32_t lock; /* the pid of the process that is appending, or 0 */
    _Atomic uint64_t head;              /* the end of the last whole record */

    struct lz_reader readers[LZ_READERS_MAX];
    _Alignas(
        64) uint8_t ring[LZ_RING_SIZE + LZ_RECORD_MAX]; /* a record runs on past the end, and never wraps */
};

static inline struct lz_record *lz_record_at(struct lz_stream *stream, uint64_t position)
{
    return (struct lz_record *)(void *)&stream->ring[position % LZ_RING_SIZE];
}

static inline uint64_t lz_record_stride(uint32_t size)
{
    return ((uint64_t)size + 7) / 8 * 8;
}

#endif
