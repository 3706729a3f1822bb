/* The memory that one system call reads and writes, worked out from its row of the syscall table.
 *
 * Pointers inside buffers are followed too. The memory is the program's, which can change it meanwhile, so
 * the answer is for showing, recording and comparing calls. No check of the profile may rest on it. */
#ifndef LZBOX_ABI_BUFFERS_H
#define LZBOX_ABI_BUFFERS_H

#include "abi/syscall_table.h"

#include <stdbool.h>
#include <stddef.h>

#define VECTOR_MAX 1024 /* the kernel's UIO_MAXIOV, which also limits a batch of messages */

/* A buffer of the types ARGV, ENVP, IOVEC, MSGHDR, MMSGHDR, SIGSET_POINTER, FPROG or IFCONF holds addresses,
 * and comes before the buffers that it points to. Such a buffer is only ever read: a field that the kernel
 * writes in it comes by itself, as INT32 or INT64. */
struct buffer {
    uint64_t address, size; /* neither is 0 */
    enum argument_type type;
    uint32_t index; /* of the argument that leads to it */
};

/* The room for an address or an option is overwritten by the call, so buffers_in notes it for buffers_out. */
struct buffer_rooms {
    uint32_t sized;
    uint8_t names[VECTOR_MAX]; /* for each message */
};

struct buffer_walk {
    uint32_t number;
    const uint64_t *arg;
    struct buffer_rooms *rooms;
    size_t (*read)(void *to, uint64_t from, size_t size); /* returns how many bytes it could read */
    bool (*visit)(void *context, struct buffer buffer);   /* false skips what is left of that argument */
    void *context;
};

/* Before the call: visits what the kernel will read. Returns false if the table cannot tell all that this
 * call reads and writes, which is so for an unknown number and for two commands of semctl. */
bool buffers_in(const struct buffer_walk *walk);

/* After the call: visits what the kernel has written. It may have left some bytes of a structure alone. */
void buffers_out(const struct buffer_walk *walk, int64_t result);

#endif
