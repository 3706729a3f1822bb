/* The plugin behind --follower, --record and --replay, after Varan and SaBRe. docs/replay.md is its guide.
 *
 * The leader writes a message before each call and another after it (lead.c). A reader, which is a follower
 * or a replay, compares its own call with the first and takes its result from the second (follow.c). The
 * threads of a leading process run the program's code one at a time (baton.c), and a reader takes all
 * messages in their order, so its threads interleave as the leader's did.
 *
 * A recording may come from anyone, so no size or index in the stream is trusted. */
#ifndef LZBOX_PLUGINS_FOLLOW_FOLLOW_H
#define LZBOX_PLUGINS_FOLLOW_FOLLOW_H

#include <lzbox/plugin.h>
#include <lzbox/stream.h>

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden) /* calls between these files then need no table */

#define MILLISECOND INT64_C(1000000)
#define PAGE_SIZE UINT64_C(4096)
#define AT_RANDOM_SIZE 16
#define POSTPONED_MAX 32
#define FILE_INDEX 6 /* in an item that holds a file's bytes, which no argument points to */

struct signal_info {
    int32_t number;
    uint8_t rest[LZ_SIGINFO_SIZE - sizeof(int32_t)];
};

enum phase {
    RUNNING,     /* in the program's code, or in a call that is not in the stream */
    BEFORE_CALL, /* the leader has stepped back from a call to let a postponed signal in */
    IN_CALL,     /* in a call that only the leader makes */
    IN_OWN_CALL, /* in a call that each version makes */
    AFTER_CALL,  /* the leader has written a result with LZ_RECORD_SIGNALLED */
    OVERDUE,     /* the leader has run for too long with a postponed signal, and lets signals in anywhere */
    UNBLOCKING,  /* a reader's call has become one that unblocks all signals */
};

struct thread {
    uint64_t id;
    int32_t pid, tid;
    int32_t leader_pid;
    enum phase phase;
    bool has_maps;          /* the thread has /proc/self/maps open */
    int32_t maps;           /* as that descriptor of the leader's */
    int64_t own_maps;       /* and as this real one of a follower's */
    _Atomic uint64_t *area; /* what counts the mapping that is being given a hint, or NULL */
    uint64_t clear_tid;     /* the word to zero when the thread ends, or 0 */
    uint64_t child_flags, child_tid, parent_tid; /* of the clone that is being made */

    /* The leader's. */
    bool has_baton, has_timer;
    int32_t timer; /* that ends the wait of postponed signals */
    uint32_t ticket, last_ms, postponed_count;
    struct signal_info postponed[POSTPONED_MAX];

    /* A reader's. */
    int32_t fault;               /* the signal of a fault whose handler has run since the last call, or 0 */
    struct signal_info injected; /* its number is 0 once it has arrived */
    int64_t result;              /* of the call that is UNBLOCKING */
};

extern struct lz_stream *stream;
extern struct lz_reader *reader; /* NULL in the leader */
extern int32_t owner;            /* the process whose memory this is; a child of vfork only borrows it */
extern bool is_only_plugin;
extern bool keeps_output; /* this is --record or --replay */

static inline uint64_t lesser(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

/* calls.c: what the leader and the readers must agree on. */

enum treatment {
    UNSHARED, /* each version makes it when it likes, and the stream does not have it */
    SHARED,   /* only the leader makes it */
    MIRRORED, /* each version makes it, at the same point of the stream */
};

void calls_find_loader(void);
bool calls_from_loader(void);
enum treatment calls_treatment(const struct lz_call *call);
void calls_arguments(const struct lz_call *call, uint64_t arguments[6]); /* 0 where versions may differ */
uint64_t calls_input_size(const struct lz_call *call, const struct lz_buffer *buffer); /* likewise */
struct lz_item calls_item(const struct lz_buffer *buffer, uint64_t size);

/* tasks.c: the words in which the kernel keeps thread ids. */

void tasks_begin(struct thread *self);
void tasks_before(struct thread *self, const struct lz_call *call);
void tasks_after(const struct thread *self, const struct lz_call *call);
void tasks_adopt(struct thread *self);

/* layout.c: the last two are for mmap. */

void layout_choose(uint64_t position); /* of the program's LZ_MESSAGE_START */
void layout_before(struct thread *self, struct lz_call *call);
void layout_after(const struct thread *self, const struct lz_call *call);

/* maps.c */

void maps_note(struct thread *self, const struct lz_call *call); /* after each shared call */
bool maps_redirect(const struct thread *self,
                   struct lz_call *call); /* true if the call is not to be shared */

/* baton.c */

void baton_reset(struct thread *self);
void baton_take(struct thread *self);
void baton_give(struct thread *self);
bool baton_is_wanted(const struct thread *self);

/* postpone.c */

bool postpone(struct thread *self, const struct signal_info *info); /* false if there is no room */
void postpone_release(struct thread *self);                         /* sends the oldest again */
bool postpone_is_over(const struct signal_info *info);              /* this is the timer's signal */

/* ring.c: one message at a time for each thread. */

struct message {
    struct thread *thread;
    struct lz_record header;
    uint8_t *at, *end; /* what is left of the current record */
};

void ring_recover(int32_t pid);
void ring_begin(struct message *message, struct thread *self, enum lz_message kind, uint32_t number);
uint8_t *ring_room(struct message *message, uint64_t *size); /* takes up to `size` bytes, and at least one */
void ring_put_across(struct message *message, const void *bytes, uint64_t size);
void ring_answer(struct message *message); /* ends a call's message, and begins that of its result */
void ring_end(struct message *message, bool is_last_of_process);

static inline void ring_put(struct message *message, const void *bytes, uint64_t size)
{
    if (size > (uint64_t)(message->end - message->at)) {
        ring_put_across(message, bytes, size);
        return;
    }
    __builtin_memcpy(message->at, bytes, size);
    message->at += size;
}

/* Waits for the thread's turn. The message stays next, and holds up all other threads, until ring_finish. */
void ring_await(struct message *message, struct thread *self);
const uint8_t *ring_next(struct message *message, uint64_t *size); /* NULL at the end of the message */
bool ring_get(struct message *message, void *bytes, uint64_t size);
void ring_finish(struct message *message);

/* compare.c: each of these ends the reader if it differs from the leader. */

_Noreturn void diverge(const struct message *message, uint32_t number, struct lz_divergence divergence);
void compare_step(const struct message *message, enum lz_message kind, uint32_t number);
void compare_call(struct message *message, const struct lz_call *call);
void compare_outputs(struct message *message, const struct lz_call *call); /* and stores them */

/* epoll.c: the caller must have the turn. */

void epoll_learn(uint64_t leaders, uint64_t own);
void epoll_translate(uint64_t events, int64_t count);

/* output.c */

void output_replay(struct message *message, const struct lz_call *call);

/* lead.c and follow.c: the hooks of the two sides. */

struct side {
    void (*start)(struct thread *self, uint64_t random); /* the address of AT_RANDOM; 0 after a clone */
    enum lz_verdict (*before)(struct thread *self, struct lz_call *call);
    void (*after)(struct thread *self, struct lz_call *call);
    enum lz_verdict (*signal)(struct thread *self, const struct signal_info *info, bool at_call);
    uint64_t (*rdtsc)(struct thread *self, uint64_t counter);
};

extern const struct side leading, following;
void lead_exec(const char *program);

#pragma GCC visibility pop

#endif
