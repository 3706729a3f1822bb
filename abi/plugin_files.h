/* How a plugin's calls on its own files reach the supervisor, which holds their descriptors.
 *
 * Each process has a channel in memory that it shares with the supervisor, under the private key. A thread of
 * the supervisor serves each channel, with a descriptor table of its own. So descriptors and locks behave as
 * those of a process do, and a call that sleeps holds up no other process. */
#ifndef LZBOX_ABI_PLUGIN_FILES_H
#define LZBOX_ABI_PLUGIN_FILES_H

#include "abi/syscall_table.h"
#include "include/lzbox/plugin.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/syscall.h>

#define CHANNELS_MAX 1024

/* The shared files that follow the ring at the rendezvous: the channels, and each plugin's lz_shared. */
enum { SHARED_CHANNELS = 1, SHARED_FIRST_PLUGIN };

struct file_channel {
    _Atomic int32_t owner; /* a pid. The supervisor closes the channel's files once that process has ended */
    /* A futex. It is odd while the fields below are the supervisor's, and else they are the monitor's. */
    _Atomic uint32_t turn;
    uint32_t number; /* SYS_fork asks for a channel with a copy of the table, and gives its index */
    uint64_t arg[6];
    int64_t result;
    char path[2][PATH_MAX];                   /* a path in argument i is in path[i % 2] */
    _Alignas(16) uint8_t data[LZ_FILE_CHUNK]; /* no call that is served has more than one other buffer */
};

/* The bytes of a REQUEST_PLUGIN. */
struct plugin_request {
    enum {
        PLUGIN_NEW_PROGRAM, /* closes the process's channel, and gives the index of a new one */
        PLUGIN_HAS_ENDED,   /* gives 1 if the process has */
    } question;
    int32_t pid;
};

/* The table's word on an argument, except that the lock of an fcntl is a buffer like any other. */
static inline struct argument file_argument(uint32_t number, const uint64_t arg[6], uint32_t index)
{
    const int32_t command = (int32_t)arg[1];
    if (number == SYS_fcntl && index == 2 &&
        ((command >= F_GETLK && command <= F_SETLKW) || (command >= F_OFD_GETLK && command <= F_OFD_SETLKW)))
        return (struct argument){ARG_DATA,
                                 command == F_GETLK || command == F_OFD_GETLK ? FLOW_IN | FLOW_OUT : FLOW_IN,
                                 .size = sizeof(struct flock)};
    return syscall_row(number)->arg[index];
}

#endif
