#include "cli/follow/recording.h"

#include "include/lzbox/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_MS 2000
#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static const struct file_header {
    char magic[16];
    uint64_t format;
} this_format = {"lzbox recording", RECORDING_FORMAT};

/* Its data follows, and then the checksum. */
struct block {
    uint32_t kind, size;
};

static uint64_t add_to_checksum(uint64_t checksum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        checksum = (checksum ^ ((const uint8_t *)bytes)[i]) * FNV_PRIME;
    return checksum;
}

static bool write_bytes(int fd, const void *bytes, size_t size)
{
    for (ssize_t written = 0; size != 0; bytes = (const uint8_t *)bytes + written, size -= (size_t)written)
        if ((written = write(fd, bytes, size)) < 0)
            return false;
    return true;
}

bool recorder_add(struct recorder *recorder, enum block_kind kind, const void *bytes, size_t size)
{
    const struct block block = {kind, (uint32_t)size};
    recorder->checksum =
        add_to_checksum(add_to_checksum(recorder->checksum, &block, sizeof block), bytes, size);
    return write_bytes(recorder->fd, &block, sizeof block) && write_bytes(recorder->fd, bytes, size) &&
           write_bytes(recorder->fd, &recorder->checksum, sizeof recorder->checksum);
}

static void add_strings(struct context *context, text_buffer *text, char tag, char *const *strings)
{
    for (; *strings != NULL; strings++) {
        append_text(context, text, &tag, 1);
        append_text(context, text, *strings, strlen(*strings) + 1);
    }
}

bool recorder_begin(struct context *context, struct recorder *recorder,
                    const struct recorded_command *command)
{
    text_buffer text = {0};
    add_strings(context, &text, 'F', (char *const[]){format(context, "%s", command->folder), NULL});
    add_strings(context, &text, 'A', command->arguments);
    add_strings(context, &text, 'E', command->environment);
    recorder->checksum = FNV_BASIS;
    flock(recorder->fd, LOCK_EX | LOCK_NB); /* only so that a replay can tell that the file is not finished */
    return write_bytes(recorder->fd, &this_format, sizeof this_format) &&
           recorder_add(recorder, BLOCK_COMMAND, text.items, text.count);
}

static char **strings_with(struct context *context, char tag, const uint8_t *bytes, size_t size)
{
    LIST_OF(char *) strings = {0};
    const char *text = copy_text(context, (const char *)bytes, size);
    for (const char *next = text; next < text + size; next += strlen(next) + 1)
        if (*next == tag)
            APPEND(context, &strings, format(context, "%s", next + 1));
    APPEND(context, &strings, NULL);
    return strings.items;
}

static bool holds_whole_records(const uint8_t *bytes, size_t size)
{
    struct lz_record record;
    for (size_t at = 0; at < size; at += lz_record_stride(record.size)) {
        if (size - at < sizeof record)
            return false;
        memcpy(&record, bytes + at, sizeof record);
        if (record.size < sizeof record || record.size > LZ_RECORD_MAX ||
            lz_record_stride(record.size) > size - at || record.message < LZ_MESSAGE_START ||
            record.message > LZ_MESSAGE_RDTSC)
            return false;
    }
    return true;
}

static bool take_block(struct context *context, struct block block, const uint8_t *data,
                       struct recording *recording)
{
    struct recorded_command *command = &recording->command;
    if ((block.kind == BLOCK_COMMAND) != (command->arguments == NULL))
        return false;
    if (block.kind == BLOCK_COMMAND) {
        *command = (struct recorded_command){*strings_with(context, 'F', data, block.size),
                                             strings_with(context, 'A', data, block.size),
                                             strings_with(context, 'E', data, block.size)};
        recording->next = data + block.size + sizeof(uint64_t);
        return command->folder != NULL && *command->arguments != NULL;
    }
    if (block.kind == BLOCK_END && block.size == sizeof recording->status) {
        memcpy(&recording->status, data, sizeof recording->status);
        recording->end = data - sizeof block;
        return true;
    }
    return block.kind == BLOCK_RECORDS && holds_whole_records(data, block.size);
}

/* Returns what is wrong, or NULL. */
static const char *check(struct context *context, const uint8_t *file, size_t size,
                         struct recording *recording)
{
    static const char cut[] = "it is cut short, or damaged: it does not end as a recording does";
    struct file_header header;
    if (memcmp(file, this_format.magic, size < sizeof header.magic ? size : sizeof header.magic) != 0)
        return "it is not a recording of lzbox";
    if (size < sizeof header)
        return cut;
    memcpy(&header, file, sizeof header);
    if (header.format != RECORDING_FORMAT)
        return format(context, "it has format %lu, and this lzbox reads format %d", header.format,
                      RECORDING_FORMAT);
    uint64_t checksum = FNV_BASIS;
    size_t at = sizeof header;
    for (struct block block; recording->end == NULL; at += sizeof block + block.size + sizeof checksum) {
        if (size - at < sizeof block + sizeof checksum)
            return cut;
        memcpy(&block, file + at, sizeof block);
        if (block.size > size - at - sizeof block - sizeof checksum)
            return cut;
        const uint8_t *data = file + at + sizeof block;
        checksum = add_to_checksum(checksum, file + at, sizeof block + block.size);
        if (memcmp(&checksum, data + block.size, sizeof checksum) != 0)
            return format(context, "it is damaged or altered: the block at byte %zu has a wrong checksum",
                          at);
        if (!take_block(context, block, data, recording))
            return format(context, "it is damaged or altered: the block at byte %zu is not valid", at);
    }
    return at == size
               ? NULL
               : format(context, "it is damaged or altered: it goes on after its end, at byte %zu", at);
}

/* The last children of a recorded program often end just after lzbox has returned. */
static bool is_unfinished(int fd)
{
    for (uint32_t waited = 0; flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK; waited++)
        if (waited == PATIENCE_MS || usleep(1000) != 0)
            return true;
    return false;
}

bool recording_open(struct context *context, const char *name, struct recording *recording)
{
    struct stat status = {0};
    const int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    const char *problem = fd >= 0 && is_unfinished(fd)
                              ? "it is still being written: a recorded process is running"
                          : fd < 0 || fstat(fd, &status) != 0 ? strerror(errno)
                          : !S_ISREG(status.st_mode)          ? "it is not a regular file"
                          : status.st_size == 0               ? "it is empty"
                                                              : NULL;
    *recording = (struct recording){0};
    if (problem == NULL) {
        const uint8_t *file = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        problem =
            file == MAP_FAILED ? strerror(errno) : check(context, file, (size_t)status.st_size, recording);
    }
    if (fd >= 0)
        close(fd);
    return problem == NULL || FAIL(context, NULL, "cannot replay %s: %s", name, problem);
}

/* The file may have been changed since its check, so the size is tested again. */
const uint8_t *recording_take(struct recording *recording, size_t *size)
{
    struct block block;
    const size_t left = (size_t)(recording->end - recording->next);
    if (left < sizeof block + sizeof(uint64_t))
        return NULL;
    memcpy(&block, recording->next, sizeof block);
    if (block.size > left - sizeof block - sizeof(uint64_t))
        return NULL;
    const uint8_t *data = recording->next + sizeof block;
    recording->next = data + block.size + sizeof(uint64_t);
    *size = block.size;
    return data;
}
