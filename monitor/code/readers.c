/* Reads a file with pread, and the program's memory under the program's PKRU. See readers.h. */
#include "monitor/code/readers.h"

#include "gate/call.h"
#include "gate/program.h"

static size_t read_file(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const int64_t count =
            AS_MONITOR(SYS_pread64, self->source, (uint8_t *)buffer + done, size - done, position + done);
        if (count <= 0)
            break;
        done += count;
    }
    return done;
}

struct reader file_reader(int32_t fd)
{
    return (struct reader){read_file, fd};
}

static size_t read_program(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    (void)self;
    return program_read(buffer, position, size);
}

const struct reader program_reader = {read_program, 0};
