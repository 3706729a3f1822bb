#include "cli/profile/compile.h"

#include "cli/profile/datagram_filter.h"
#include "cli/profile/glob_index.h"
#include "policy/walk.h"

#include <string.h>

struct hung_glob {
    uint32_t node;
    struct policy_glob glob;
};

struct builder {
    struct context *context;
    LIST_OF(struct policy_node) nodes;
    struct policy_slot *slots;
    uint32_t slot_count;
    LIST_OF(struct hung_glob) globs;
    LIST_OF(struct policy_span) parts;
    LIST_OF(struct policy_address) addresses;
    LIST_OF(struct policy_redirect) redirects;
    LIST_OF(struct policy_call) calls;
    text_buffer text;
};

static struct policy_span add_text(struct builder *builder, const char *text, size_t length)
{
    const struct policy_span span = {(uint32_t)builder->text.count, (uint32_t)length};
    append_text(builder->context, &builder->text, text, length);
    return span;
}

static void place_slot(struct builder *builder, struct policy_slot slot)
{
    uint32_t i = slot.hash & (builder->slot_count - 1);
    while (builder->slots[i].node != 0)
        i = (i + 1) & (builder->slot_count - 1);
    builder->slots[i] = slot;
}

static void resize_slots(struct builder *builder, uint32_t count)
{
    const struct policy_slot *old = builder->slots;
    const uint32_t old_count = builder->slot_count;
    builder->slots = allocate(builder->context, count * sizeof *old);
    builder->slot_count = count;
    for (uint32_t i = 0; i < old_count; i++)
        if (old[i].node != 0)
            place_slot(builder, old[i]);
}

static uint32_t child_node(struct builder *builder, uint32_t parent, const char *name, size_t length)
{
    const uint32_t hash = policy_hash(parent, name, length);
    const uint32_t mask = builder->slot_count - 1;
    for (uint32_t i = hash & mask; builder->slots[i].node != 0; i = (i + 1) & mask) {
        const struct policy_node *node = &builder->nodes.items[builder->slots[i].node];
        if (node->parent == parent && node->name.count == length &&
            memcmp(builder->text.items + node->name.first, name, length) == 0)
            return builder->slots[i].node;
    }
    const uint32_t index = (uint32_t)builder->nodes.count;
    APPEND(builder->context, &builder->nodes,
           (struct policy_node){.parent = parent, .name = add_text(builder, name, length)});
    /* At most half full, so that a miss, which ends most lookups, is short. */
    if (2 * index > builder->slot_count)
        resize_slots(builder, 2 * builder->slot_count);
    place_slot(builder, (struct policy_slot){hash, index});
    return index;
}

static uint32_t path_node(struct builder *builder, const char *path)
{
    uint32_t node = 0;
    while (path[0] == '/' && path[1] != '\0') {
        const size_t length = strcspn(++path, "/");
        node = child_node(builder, node, path, length);
        path += length;
    }
    return node;
}

static uint32_t add_string(struct builder *builder, const char *text)
{
    return add_text(builder, text, strlen(text) + 1).first;
}

static struct policy_effect effect_of(struct builder *builder, const struct path_rule *rule)
{
    struct policy_effect effect = {rule->grant, rule->grant_here, rule->remove, 0};
    if (rule->remove != 0)
        effect.origin = add_string(builder, origin_text(builder->context, &rule->origin));
    return effect;
}

static void add_path_rule(struct builder *builder, const struct path_rule *rule)
{
    const uint32_t index = path_node(builder, rule->path);
    struct policy_node *node = &builder->nodes.items[index];
    const struct policy_effect effect = effect_of(builder, rule);
    if ((rule->grant & ACCESS_WRITE) != 0)
        node->effect.grant_here |= MARK_WRITE_ROOT;
    /* `mkdir -p` opens each folder that it has made. */
    for (uint32_t i = 0, above = index; i < rule->missing; i++, above = builder->nodes.items[above].parent)
        builder->nodes.items[above].effect.grant_here |= ACCESS_MAKE | ACCESS_LIST;
    if (rule->parts.count == 0) {
        effect_add(&node->effect, &effect, true);
        return;
    }
    const struct policy_span parts = {(uint32_t)builder->parts.count, (uint32_t)rule->parts.count};
    for (size_t i = 0; i < rule->parts.count; i++) {
        const char *part = rule->parts.items[i];
        APPEND(builder->context, &builder->parts,
               add_text(builder, part, strcmp(part, "**") == 0 ? 0 : strlen(part)));
    }
    APPEND(builder->context, &builder->globs, (struct hung_glob){index, {parts, effect}});
}

static void add_address_rule(struct builder *builder, const struct address_rule *rule)
{
    struct policy_address address = rule->address;
    if (rule->name != NULL)
        address.name = add_text(builder, rule->name, strlen(rule->name));
    APPEND(builder->context, &builder->addresses, address);
}

static void add_redirect_rule(struct builder *builder, const struct redirect_rule *rule)
{
    const struct policy_span source = {add_string(builder, rule->source), (uint32_t)strlen(rule->source)};
    APPEND(
        builder->context, &builder->redirects,
        (struct policy_redirect){source, add_string(builder, rule->target), rule->both_ways, rule->is_real});
}

static void add_call_rule(struct builder *builder, const struct call_rule *rule)
{
    struct policy_call call = {rule->verdict, 0};
    if (rule->verdict == CALL_DENIED)
        call.origin = add_string(builder, origin_text(builder->context, rule->origin));
    APPEND(builder->context, &builder->calls, call);
}

/* Returns the globs in the order of their nodes, and gives each node its span of them. */
static struct policy_glob *group_globs(struct builder *builder)
{
    struct policy_node *nodes = builder->nodes.items;
    for (size_t i = 0; i < builder->globs.count; i++)
        nodes[builder->globs.items[i].node].globs.count++;
    uint32_t first = 0;
    for (size_t i = 0; i < builder->nodes.count; i++) {
        const uint32_t count = nodes[i].globs.count;
        nodes[i].globs = (struct policy_span){first, 0};
        first += count;
    }
    struct policy_glob *globs = allocate(builder->context, builder->globs.count * sizeof *globs);
    for (size_t i = 0; i < builder->globs.count; i++) {
        struct policy_span *span = &nodes[builder->globs.items[i].node].globs;
        globs[span->first + span->count++] = builder->globs.items[i].glob;
    }
    return globs;
}

/* A child always comes after its parent, so one pass from the end sums every subtree. */
static void sum_subtrees(struct builder *builder, const struct policy_glob *globs)
{
    for (size_t i = builder->nodes.count - 1; i > 0; i--) {
        const struct policy_node *node = &builder->nodes.items[i];
        struct policy_effect sum = node->effect;
        for (uint32_t j = 0; j < node->globs.count; j++)
            effect_add(&sum, &globs[node->globs.first + j].effect, true);
        struct policy_node *parent = &builder->nodes.items[node->parent];
        parent->grant_below |= node->grant_below | sum.grant | sum.grant_here;
        parent->remove_below |= node->remove_below | sum.remove;
    }
}

/* Every item size but that of the text, which comes last, keeps the next section aligned. */
static struct policy_span add_section(struct context *context, text_buffer *image, const void *items,
                                      size_t count, size_t item_size)
{
    const struct policy_span span = {(uint32_t)image->count, (uint32_t)count};
    if (count > 0)
        append_text(context, image, items, count * item_size);
    return span;
}

static struct compiled write_image(struct builder *builder, const struct rules *rules)
{
    struct context *context = builder->context;
    struct policy_glob *globs = group_globs(builder);
    gram_list grams = {0};
    for (size_t i = 0; i < builder->nodes.count; i++)
        glob_index_add(context, &builder->nodes.items[i], globs, builder->parts.items, builder->text.items,
                       &grams);
    sum_subtrees(builder, globs);

    struct policy header = {.magic = POLICY_MAGIC,
                            .any = rules->any,
                            .resolves = rules->resolver_origin != NULL,
                            .hide_metadata = rules->hide_metadata};
    memcpy(header.families, &rules->families, sizeof header.families);
    text_buffer image = {0};
    add_section(context, &image, &header, 1, sizeof header);
    header.nodes =
        add_section(context, &image, builder->nodes.items, builder->nodes.count, sizeof(struct policy_node));
    header.slots =
        add_section(context, &image, builder->slots, builder->slot_count, sizeof(struct policy_slot));
    header.globs = add_section(context, &image, globs, builder->globs.count, sizeof(struct policy_glob));
    header.grams = add_section(context, &image, grams.items, grams.count, sizeof(struct policy_gram));
    header.parts =
        add_section(context, &image, builder->parts.items, builder->parts.count, sizeof(struct policy_span));
    header.addresses = add_section(context, &image, builder->addresses.items, builder->addresses.count,
                                   sizeof(struct policy_address));
    const filter_code filter = datagram_filter_compile(context, rules);
    header.datagram_filter = add_section(context, &image, filter.items, filter.count, sizeof *filter.items);
    header.redirects = add_section(context, &image, builder->redirects.items, builder->redirects.count,
                                   sizeof(struct policy_redirect));
    header.calls =
        add_section(context, &image, builder->calls.items, builder->calls.count, sizeof(struct policy_call));
    header.text = add_section(context, &image, builder->text.items, builder->text.count + 1, 1);
    return (struct compiled){memcpy(image.items, &header, sizeof header), image.count};
}

struct compiled compile_policy(struct context *context, const struct rules *rules)
{
    struct builder builder = {.context = context};
    APPEND(context, &builder.nodes, (struct policy_node){.name = add_text(&builder, "", 0)});
    resize_slots(&builder, 16);
    for (size_t i = 0; i < rules->paths.count; i++) {
        const struct path_rule rule = rules_as_seen(rules, rules->paths.items[i]);
        add_path_rule(&builder, &rule);
    }
    for (size_t i = 0; i < rules->addresses.count; i++)
        add_address_rule(&builder, &rules->addresses.items[i]);
    for (size_t i = 0; i < rules->redirects.count; i++)
        add_redirect_rule(&builder, &rules->redirects.items[i]);
    for (size_t i = 0; i < rules->calls.count; i++)
        add_call_rule(&builder, &rules->calls.items[i]);
    return write_image(&builder, rules);
}

const struct policy *compile_one(struct context *context, struct path_rule rule)
{
    rule.subject = 0;
    return compile_policy(context, &(struct rules){.paths = {&rule, 1, 1}}).policy;
}
