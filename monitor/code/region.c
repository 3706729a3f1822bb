/* Keeps the list of regions as a treap, so that a change costs the logarithm of their number. See region.h.
 *
 * A search without the lock may meet a tree that is being changed. Nodes are never unmapped, so it reads only
 * nodes, and it gives up as soon as the version has changed. */
#include "monitor/code/region.h"

#include "monitor/core/space.h"
#include "runtime/string.h"

#define FIRST_NODES 128 /* enough for most programs, which then map no memory for the list */
#define MORE_NODES (16 * PAGE)
#define SPARE_NODES 8 /* what a few changes in a row can take */
#define RECENT 64

struct node {
    struct region region;          /* REGION_PLAIN in a free node */
    struct node *_Atomic child[2]; /* lower and higher addresses. Free nodes are linked through the first */
};

struct lock code_lock;

/* All of these are written under code_lock. */
static struct node first_nodes[FIRST_NODES];
static struct node *_Atomic root, *free_nodes;
static size_t used, count, generated; /* nodes that were ever taken; in the tree; of generated code */
static uint64_t mapped;               /* bytes at regions_start() */
static _Atomic uint32_t version;      /* odd during a change */
static struct {
    uint64_t start, end;
} recent[RECENT]; /* the range of each change, by version */

static struct node *node_at(size_t index)
{
    return index < FIRST_NODES ? &first_nodes[index] : (struct node *)regions_start() + (index - FIRST_NODES);
}

/* The first region that ends after `address`, or NULL. */
static const struct region *search(uint64_t address)
{
    const uint32_t before = version;
    const struct region *found = NULL;
    for (const struct node *node = root; node != NULL && version == before;) {
        const bool below = node->region.end <= address;
        found = below ? found : &node->region;
        node = node->child[below];
    }
    return found;
}

struct region region_around(uint64_t address, uint64_t start, uint64_t end)
{
    const struct region *next = search(address);
    struct region region = {address, next != NULL ? next->start : end, .kind = REGION_PLAIN};
    if (next != NULL && next->start <= address)
        region = *next;
    region.start = greater(region.start, start);
    region.end = lesser(region.end, end);
    return region;
}

bool regions_reach(uint64_t start, uint64_t end, enum region_kind least)
{
    const uint32_t before = version;
    bool found = before % 2 != 0;
    for (const struct region *region; !found && start < end && version == before &&
                                      (region = search(start)) != NULL && region->start < end;
         start = region->end)
        found = region->kind >= least;
    atomic_thread_fence(memory_order_acquire);
    /* After a change meanwhile, send the caller to the lock. One who holds it sees no change. */
    return found || version != before;
}

const struct region *regions_of_object(uint64_t object, size_t *cursor)
{
    while (*cursor < used) {
        const struct region *region = &node_at((*cursor)++)->region;
        if (region->object == object && region->kind != REGION_PLAIN)
            return region;
    }
    return NULL;
}

uint32_t regions_version(void)
{
    return version;
}

bool regions_changed(uint32_t since, uint64_t start, uint64_t end)
{
    bool changed = (version - since) / 2 > RECENT;
    for (; !changed && since != version; since += 2)
        changed = recent[since / 2 % RECENT].start < end && recent[since / 2 % RECENT].end > start;
    return changed;
}

size_t regions_generated(void)
{
    return generated;
}

static size_t capacity(void)
{
    return FIRST_NODES + mapped / sizeof(struct node);
}

bool regions_have_room(void)
{
    if (count + SPARE_NODES <= capacity())
        return true;
    if (mapped == CODE_AREA_SIZE || space_map(regions_start() + mapped, MORE_NODES, KEY_PRIVATE) < 0)
        return false;
    mapped += MORE_NODES;
    return true;
}

static bool is_generated(const struct region *region)
{
    return region->kind >= REGION_PENDING && region->kind <= REGION_CODE && !region->from_file &&
           region->object == 0;
}

static uint64_t priority(const struct node *node)
{
    const uint64_t mixed = (uint64_t)node * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Takes the regions that start at or after `address` out of the tree, and returns them as a tree. */
static struct node *split(struct node *_Atomic *low, uint64_t address)
{
    struct node *_Atomic higher;
    struct node *_Atomic *link[2] = {low, &higher};
    for (struct node *node = *low; node != NULL;) {
        const bool high = node->region.start >= address;
        atomic_store_explicit(link[high], node, memory_order_relaxed);
        link[high] = &node->child[!high];
        node = node->child[!high];
    }
    *link[0] = *link[1] = NULL;
    return higher;
}

/* Adds a tree of regions that all lie above those of the list. */
static void append(struct node *high)
{
    struct node *_Atomic *link = &root;
    struct node *part[2] = {root, high};
    while (part[0] != NULL && part[1] != NULL) {
        const bool top = priority(part[1]) > priority(part[0]);
        atomic_store_explicit(link, part[top], memory_order_relaxed);
        link = &part[top]->child[!top];
        part[top] = *link;
    }
    *link = part[part[0] == NULL];
}

/* Rotates instead of recursing, since the program can choose the tree's depth. */
static void release(struct node *node)
{
    for (struct node *next; node != NULL; node = next) {
        next = node->child[0];
        if (next != NULL) {
            node->child[0] = next->child[1];
            next->child[1] = node;
            continue;
        }
        next = node->child[1];
        count--;
        generated -= is_generated(&node->region);
        node->region.kind = REGION_PLAIN;
        node->child[0] = free_nodes;
        free_nodes = node;
    }
}

static void append_region(const struct region *region)
{
    struct node *node = free_nodes;
    if (node != NULL)
        free_nodes = node->child[0];
    else
        node = node_at(used++);
    *node = (struct node){.region = *region};
    count++;
    generated += is_generated(region);
    append(node);
}

/* Generated code comes a page at a time. Its regions join where the kernel's mappings can. */
static bool joins(const struct region *first, const struct region *second)
{
    return first->end == second->start && first->kind == second->kind && first->kind != REGION_VDSO &&
           !first->from_file && !second->from_file && first->writable == second->writable &&
           first->writes_itself == second->writes_itself && first->staged == second->staged &&
           first->write_protected == second->write_protected && first->object == second->object &&
           first->era == second->era && first->origin == second->origin;
}

void regions_set(const struct region *region)
{
    if (region->start >= region->end)
        return;
    /* What replaces the range and its two neighbours: the part before, the region, and the part after. */
    struct region parts[3] = {region_around(region->start - 1, 0, region->start), *region,
                              region_around(region->end, region->end, UINT64_MAX)};
    const uint64_t start = parts[0].kind != REGION_PLAIN ? parts[0].start : region->start;
    const uint64_t end = parts[2].kind != REGION_PLAIN ? parts[2].end : region->end;
    if (!regions_have_room() && count + 2 > capacity())
        return;

    recent[version / 2 % RECENT].start = region->start;
    recent[version / 2 % RECENT].end = region->end;
    version++;
    struct node *above = split(&root, end);
    release(split(&root, start));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (i + 1 < COUNT_OF(parts) && joins(&parts[i], &parts[i + 1]))
            parts[i + 1].start = parts[i].start;
        else if (parts[i].kind != REGION_PLAIN)
            append_region(&parts[i]);
    append(above);
    version++;
}
