/* The plugins' allocator. Blocks are powers of two, and a freed one waits for the next request of its size.
 * code_lock guards the lists, because fork holds that lock already. */
#include "monitor/plugins/heap.h"

#include "abi/hooks.h"
#include "gate/call.h"
#include "monitor/code/region.h"
#include "monitor/core/space.h"
#include "runtime/string.h"

#include <sys/mman.h>

#define ORDER_LEAST 5
#define ORDER_CHUNK 16
#define ORDER_MOST 32

struct block {
    struct block *next; /* while it is free */
    uint64_t order;     /* its size, with this header, is 2 to that power */
};

static struct block *free_blocks[ORDER_MOST + 1];
static _Atomic uint64_t used; /* of the address range for plugins */

uint64_t heap_reserve(uint64_t size)
{
    const uint64_t offset = atomic_fetch_add(&used, page_up(size));
    return offset + size <= PLUGIN_HEAP_SIZE ? heap_start() + offset : 0;
}

void *heap_pages(uint64_t size, uint32_t key)
{
    const uint64_t address = heap_reserve(size);
    if (address == 0 || space_map(address, size, key) < 0)
        return NULL;
    return AS_MONITOR(SYS_madvise, address, size, MADV_DONTDUMP) == 0 ? (void *)address : NULL;
}

static void push(struct block *block, uint64_t order)
{
    *block = (struct block){free_blocks[order], order};
    free_blocks[order] = block;
}

static void refill(uint64_t order)
{
    const uint64_t size = UINT64_C(1) << greater(order, ORDER_CHUNK);
    uint8_t *chunk = heap_pages(size, KEY_PRIVATE);
    for (uint64_t at = 0; chunk != NULL && at < size; at += UINT64_C(1) << order)
        push((struct block *)(chunk + at), order);
}

void *lz_alloc(size_t size)
{
    if (size > (UINT64_C(1) << ORDER_MOST) - sizeof(struct block))
        return NULL;
    uint64_t order = ORDER_LEAST;
    while ((UINT64_C(1) << order) < size + sizeof(struct block))
        order++;
    lock(&code_lock);
    if (free_blocks[order] == NULL)
        refill(order);
    struct block *block = free_blocks[order];
    if (block != NULL)
        free_blocks[order] = block->next;
    unlock(&code_lock);
    return block != NULL ? memset(block + 1, 0, size) : NULL;
}

void lz_free(void *memory)
{
    if (memory == NULL)
        return;
    struct block *block = (struct block *)memory - 1;
    lock(&code_lock);
    push(block, block->order);
    unlock(&code_lock);
}
