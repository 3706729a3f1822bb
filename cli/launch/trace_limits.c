#include "cli/launch/trace_limits.h"

#include "abi/trace_ring.h"

#include <stddef.h>
#include <sys/stat.h>
#include <sys/un.h>

#define WHOLE TRACE_STRING_MAX

const uint16_t trace_limits[ARG_TYPES] = {
    [ARG_BYTES] = 32,
    [ARG_TEXT] = UINT8_MAX,
    [ARG_PATH] = WHOLE,
    [ARG_STRING] = WHOLE,
    [ARG_ARGV] = WHOLE,
    [ARG_SOCKADDR] = sizeof(struct sockaddr_un),
    [ARG_SIGSET] = WHOLE,
    [ARG_TIMESPEC] = WHOLE,
    [ARG_FD_PAIR] = WHOLE,
    [ARG_WAIT_STATUS] = WHOLE,
    [ARG_STAT] = offsetof(struct stat, st_blksize),
};
