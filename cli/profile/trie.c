#include "cli/profile/trie.h"

#include <string.h>

static void place_slot(struct trie *trie, struct policy_slot slot)
{
    uint32_t i = slot.hash & (trie->slot_count - 1);
    while (trie->slots[i].node != 0)
        i = (i + 1) & (trie->slot_count - 1);
    trie->slots[i] = slot;
}

static void resize_slots(struct trie *trie, uint32_t count)
{
    const struct policy_slot *old = trie->slots;
    const uint32_t old_count = trie->slot_count;
    trie->slots = allocate(trie->context, count * sizeof *old);
    trie->slot_count = count;
    for (uint32_t i = 0; i < old_count; i++)
        if (old[i].node != 0)
            place_slot(trie, old[i]);
}

struct trie trie_make(struct context *context, size_t paths)
{
    struct trie trie = {.context = context};
    trie.nodes.items = reserve(context, NULL, &trie.nodes.capacity, paths + 1, sizeof *trie.nodes.items);
    APPEND(context, &trie.nodes, (struct trie_node){.text = ""});
    resize_slots(&trie, 16);
    return trie;
}

/* Finds the child that starts with the first component of `name`. */
static struct policy_slot *find_slot(const struct trie *trie, uint32_t parent, const char *name,
                                     size_t length)
{
    const uint32_t mask = trie->slot_count - 1;
    for (uint32_t i = policy_hash(parent, name, &length, '/') & mask; trie->slots[i].node != 0;
         i = (i + 1) & mask) {
        const struct trie_node *child = &trie->nodes.items[trie->slots[i].node];
        if (child->node.parent == parent && child->node.name.count == length &&
            memcmp(child->text, name, length) == 0)
            return &trie->slots[i];
    }
    return NULL;
}

/* Gives a node its parent and its components, and enters it in the table. */
static void attach(struct trie *trie, uint32_t index, uint32_t parent, const char *text, size_t length)
{
    struct trie_node *child = &trie->nodes.items[index];
    size_t first = length;
    const uint32_t hash = policy_hash(parent, text, &first, '/');
    child->text = text;
    child->node.parent = parent;
    child->node.name.count = (uint32_t)first;
    child->node.tail = (uint32_t)length - child->node.name.count;
    /* At most half full, so that a miss, which ends most lookups, is short. */
    if (2 * (trie->nodes.count - 1) > trie->slot_count)
        resize_slots(trie, 2 * trie->slot_count);
    place_slot(trie, (struct policy_slot){hash, index});
}

/* The length of the whole components with which both texts begin. Their first component is the same. */
static size_t shared_length(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t count = 0;
    while (count < a_length && count < b_length && a[count] == b[count])
        count++;
    while ((count < a_length && a[count] != '/') || (count < b_length && b[count] != '/'))
        count--;
    return count;
}

/* Moves the first `length` bytes of the slot's node to a new node above it, and returns that. The lower one
 * keeps its number, because its children are found by it. */
static uint32_t divide(struct trie *trie, struct policy_slot *slot, size_t length)
{
    const uint32_t lower = slot->node;
    const uint32_t upper = (uint32_t)trie->nodes.count;
    struct trie_node copy = trie->nodes.items[lower];
    const size_t whole = (size_t)copy.node.name.count + copy.node.tail;
    copy.node.tail = (uint32_t)length - copy.node.name.count;
    APPEND(trie->context, &trie->nodes, copy);
    slot->node = upper;
    attach(trie, lower, upper, copy.text + length + 1, whole - length - 1);
    return upper;
}

uint32_t trie_add(struct trie *trie, uint32_t from, const char *path, size_t length)
{
    for (size_t at = 1; at <= length;) {
        const char *text = path + at;
        struct policy_slot *slot = find_slot(trie, from, text, length - at);
        if (slot == NULL) {
            const uint32_t index = (uint32_t)trie->nodes.count;
            APPEND(trie->context, &trie->nodes, (struct trie_node){0});
            attach(trie, index, from, text, length - at);
            return index;
        }
        const struct trie_node *child = &trie->nodes.items[slot->node];
        const size_t whole = (size_t)child->node.name.count + child->node.tail;
        const size_t shared = shared_length(child->text, whole, text, length - at);
        from = shared < whole ? divide(trie, slot, shared) : slot->node;
        at += shared + 1;
    }
    return from;
}
