/* Answers every getppid, and does for the program what the first argument asks. A domain gets its number. */
#include "tests/plugins/servant.h"

#include <errno.h>
#include <fcntl.h>
#include <lzbox/plugin.h>
#include <sys/syscall.h>

static uint64_t data = 1;

/* Blocks of many sizes, which must come zeroed and must not overlap. */
static bool heap_holds(void)
{
    uint8_t *blocks[20];
    bool holds = lz_alloc(SIZE_MAX) == NULL;
    for (size_t i = 0; i < 20; i++) {
        blocks[i] = lz_alloc((size_t)1 << i);
        for (size_t j = 0; j < (size_t)1 << i; j++) {
            holds &= blocks[i][j] == 0;
            blocks[i][j] = (uint8_t)(i + 1);
        }
    }
    for (size_t i = 0; i < 20; i++) {
        holds &= blocks[i][0] == i + 1 && blocks[i][((size_t)1 << i) - 1] == i + 1;
        lz_free(blocks[i]);
    }
    return holds;
}

static int64_t serve(uint64_t request, uint64_t argument)
{
    uint64_t word = 0;
    switch (request) {
    case ASK_DATA:
        return (int64_t)&data;
    case ASK_HEAP:
        return (int64_t)lz_alloc(sizeof data);
    case ASK_THREAD:
        return (int64_t)lz_thread();
    case ASK_SHARED:
        return (int64_t)lz_share(&data, sizeof data);
    case ASK_READ:
        return lz_read(&word, argument, sizeof word) ? 0 : -EFAULT;
    case ASK_WRITE:
        return lz_write(argument, &word, sizeof word) ? 0 : -EFAULT;
    case ASK_OPEN:
        return lz_program_call(SYS_open, LZ_ARGS(argument, O_RDONLY));
    case ASK_OWN_OPEN:
        return lz_own_call(SYS_open, LZ_ARGS((uint64_t) "secret/file", O_RDONLY));
    case ASK_FORK:
        return lz_program_call(SYS_fork, LZ_ARGS(0));
    case ASK_HEAP_CHECK:
        return heap_holds();
    default:
        return SERVED;
    }
}

static enum lz_verdict before(struct lz_call *call)
{
    call->result = call->domain != 0 ? call->domain : serve(call->arg[0], call->arg[1]);
    return LZ_DONE;
}

static uint64_t rdtsc(uint64_t counter)
{
    (void)counter;
    return SERVED;
}

const struct lz_plugin lz_plugin = {.version = LZ_PLUGIN_VERSION,
                                    .calls = "getppid",
                                    .thread_size = sizeof data,
                                    .before = before,
                                    .rdtsc = rdtsc};
