/* The file of --record and --replay. docs/replay.md describes its format. */
#ifndef LZBOX_CLI_FOLLOW_RECORDING_H
#define LZBOX_CLI_FOLLOW_RECORDING_H

#include "cli/base/context.h"

#define RECORDING_FORMAT 1

enum block_kind { BLOCK_COMMAND = 1, BLOCK_RECORDS, BLOCK_END };

/* How the recorded program was started. Both vectors end with NULL. */
struct recorded_command {
    const char *folder;
    char *const *arguments;
    char **environment;
};

struct recorder {
    int fd;
    uint64_t checksum; /* of all that has been written */
};

/* These return false with errno set. `bytes` holds whole records, or for BLOCK_END a status as from waitpid.
 */
bool recorder_begin(struct context *context, struct recorder *recorder,
                    const struct recorded_command *command);
bool recorder_add(struct recorder *recorder, enum block_kind kind, const void *bytes, size_t size);

struct recording {
    struct recorded_command command;
    int32_t status;
    const uint8_t *next, *end; /* the blocks of records that have not been taken */
};

/* Checks the whole file, so that a damaged one runs nothing. */
bool recording_open(struct context *context, const char *name, struct recording *recording);

/* Returns the records of the next block, or NULL after the last. */
const uint8_t *recording_take(struct recording *recording, size_t *size);

#endif
