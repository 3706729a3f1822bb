/* Keeps a compressed copy of all that the program writes to one descriptor.
 *
 *     lzbox-cc -O2 -o compress_writes.so compress_writes.c -lz
 *     lzbox --plugin ./compress_writes.so,to=copy.gz,fd=1 ls
 *     zcat copy.gz
 *
 * Each thread collects its own bytes, and appends them as one member of the gzip file. So threads and
 * processes need no lock, and each thread's bytes stay in their order. */
#include <fcntl.h>
#include <lzbox/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define BATCH 16384
#define GZIP_WINDOW (MAX_WBITS + 16)

static int file, watched;
static _Thread_local unsigned char batch[BATCH];
static _Thread_local size_t batch_size;

static void write_batch(void)
{
    unsigned char packed[LZ_FILE_CHUNK]; /* one write of this much is whole */
    z_stream stream = {
        .next_in = batch, .avail_in = (uInt)batch_size, .next_out = packed, .avail_out = sizeof packed};
    if (batch_size != 0 && (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                                         Z_DEFAULT_STRATEGY) != Z_OK ||
                            deflate(&stream, Z_FINISH) != Z_STREAM_END || deflateEnd(&stream) != Z_OK ||
                            write(file, packed, stream.total_out) != (ssize_t)stream.total_out))
        perror(lz_setting("to"));
    batch_size = 0;
}

static const char *start(const char *program)
{
    (void)program;
    if (lz_setting("to") == NULL)
        return "it needs to=FILE";
    watched = lz_setting("fd") != NULL ? (int)strtol(lz_setting("fd"), NULL, 10) : STDOUT_FILENO;
    file = open(lz_setting("to"), O_WRONLY | O_CREAT | O_APPEND, 0600);
    return file < 0 ? "it cannot open its file" : NULL;
}

/* `context` counts down the bytes that the call has written. */
static bool collect(void *context, const struct lz_buffer *buffer)
{
    uint64_t *left = context;
    for (uint64_t done = 0; !buffer->holds_pointers && done<buffer->size && * left> 0;) {
        uint64_t size = buffer->size - done < *left ? buffer->size - done : *left;
        if (size > BATCH - batch_size)
            write_batch();
        size = size < BATCH ? size : BATCH;
        if (lz_read(batch + batch_size, buffer->address + done, size))
            batch_size += size;
        done += size;
        *left -= size;
    }
    return true;
}

static void after(struct lz_call *call)
{
    uint64_t left = (uint64_t)call->result;
    if ((int)call->arg[0] == watched && call->result > 0)
        lz_buffers_in(call, collect, &left);
}

static void event(enum lz_event what, int32_t value)
{
    (void)value;
    if (what == LZ_FORK) /* these bytes are the parent's to write */
        batch_size = 0;
    else if (what == LZ_THREAD_EXIT || what == LZ_EXIT)
        write_batch();
}

static void before_exec(const char *program)
{
    (void)program;
    write_batch();
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .calls = "write writev",
    .settings = "fd",
    .start = start,
    .after = after,
    .event = event,
    .files = "to",
    .exec = before_exec,
};
