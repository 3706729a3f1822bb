/* The image is written once, at its exact size. Until then the builder only points to the rules' texts, and
 * all that it holds is freed afterwards. */
#include "cli/profile/compile.h"

#include "cli/profile/datagram_filter.h"
#include "cli/profile/glob_index.h"
#include "cli/profile/trie.h"
#include "policy/walk.h"

#include <string.h>

struct hung_glob {
    uint32_t node;
    struct policy_glob glob;
};

struct piece {
    const char *text;
    size_t length;
};

struct builder {
    struct context *context;
    struct trie trie;
    LIST_OF(struct hung_glob) globs;
    LIST_OF(struct policy_span) parts;
    LIST_OF(struct policy_address) addresses;
    LIST_OF(struct policy_redirect) redirects;
    LIST_OF(struct policy_call) calls;
    LIST_OF(struct piece) pieces; /* the start of the text section; the names of the nodes follow */
    size_t text_size;             /* of all the pieces */
};

static struct policy_span add_text(struct builder *builder, const char *text, size_t length)
{
    const struct policy_span span = {(uint32_t)builder->text_size, (uint32_t)length};
    APPEND(builder->context, &builder->pieces, (struct piece){text, length});
    builder->text_size += length;
    return span;
}

/* The length of the path without its last `count` components. */
static size_t length_above(const char *path, size_t length, uint32_t count)
{
    while (count > 0 && length > 0)
        count -= path[--length] == '/';
    return length;
}

/* Returns a node for the path's last component alone. */
static uint32_t add_path(struct trie *trie, const char *path, uint32_t missing)
{
    size_t length = *path == '/' ? strlen(path) : 0;
    length -= length > 0 && path[length - 1] == '/';
    const size_t folder = length_above(path, length, 1);
    const size_t existing = missing > 0 ? length_above(path, length, missing) : folder;
    const uint32_t top = trie_add(trie, 0, path, existing);
    const uint32_t parent = trie_add(trie, top, path + existing, folder - existing);
    const uint32_t index = trie_add(trie, parent, path + folder, length - folder);
    /* `mkdir -p` opens each folder that it has made. */
    for (uint32_t made = index; missing > 0 && made != top; made = trie->nodes.items[made].node.parent)
        trie->nodes.items[made].node.effect.grant_here |= ACCESS_MAKE | ACCESS_LIST;
    return index;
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
    const uint32_t index = add_path(&builder->trie, rule->path, rule->missing);
    struct policy_node *node = &builder->trie.nodes.items[index].node;
    const struct policy_effect effect = effect_of(builder, rule);
    if ((rule->grant & ACCESS_WRITE) != 0)
        node->effect.grant_here |= MARK_WRITE_ROOT;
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
    node->globs.count++;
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

/* Places the next section. Every item size but that of the text, which comes last, keeps the next one
 * aligned. */
static struct policy_span add_section(size_t *image_size, size_t count, size_t item_size)
{
    const struct policy_span span = {(uint32_t)*image_size, (uint32_t)count};
    *image_size += count * item_size;
    return span;
}

/* Gives each section its place, and returns the size of the image. */
static size_t lay_out(const struct builder *builder, size_t filter_length, struct policy *header)
{
    const struct trie *trie = &builder->trie;
    size_t grams = 0;
    size_t text = builder->text_size + 1;
    for (size_t i = 0; i < trie->nodes.count; i++) {
        const struct policy_node *node = &trie->nodes.items[i].node;
        grams += glob_index_size(node->globs.count);
        text += (size_t)node->name.count + node->tail;
    }
    size_t size = sizeof *header;
    header->nodes = add_section(&size, trie->nodes.count, sizeof(struct policy_node));
    header->slots = add_section(&size, trie->slot_count, sizeof(struct policy_slot));
    header->globs = add_section(&size, builder->globs.count, sizeof(struct policy_glob));
    header->grams = add_section(&size, grams, sizeof(struct policy_gram));
    header->parts = add_section(&size, builder->parts.count, sizeof(struct policy_span));
    header->addresses = add_section(&size, builder->addresses.count, sizeof(struct policy_address));
    header->datagram_filter = add_section(&size, filter_length, sizeof(struct sock_filter));
    header->redirects = add_section(&size, builder->redirects.count, sizeof(struct policy_redirect));
    header->calls = add_section(&size, builder->calls.count, sizeof(struct policy_call));
    header->text = add_section(&size, text, 1);
    return size;
}

static void *section_of(struct policy *image, struct policy_span section)
{
    return (char *)image + section.first;
}

static void fill_section(struct policy *image, struct policy_span section, const void *items,
                         size_t item_size)
{
    if (section.count > 0)
        memcpy(section_of(image, section), items, section.count * item_size);
}

static void write_nodes_and_text(const struct builder *builder, struct policy *image)
{
    struct policy_node *nodes = section_of(image, image->nodes);
    char *const text = section_of(image, image->text);
    char *end = text;
    for (size_t i = 0; i < builder->pieces.count; i++)
        end = mempcpy(end, builder->pieces.items[i].text, builder->pieces.items[i].length);
    for (size_t i = 0; i < image->nodes.count; i++) {
        nodes[i] = builder->trie.nodes.items[i].node;
        nodes[i].name.first = (uint32_t)(end - text);
        end = mempcpy(end, builder->trie.nodes.items[i].text, (size_t)nodes[i].name.count + nodes[i].tail);
    }
}

/* Writes the globs in the order of their nodes, and gives each node its span of them and its index. */
static void write_globs(const struct builder *builder, struct policy *image)
{
    struct policy_node *nodes = section_of(image, image->nodes);
    struct policy_glob *globs = section_of(image, image->globs);
    for (uint32_t i = 0, first_glob = 0, first_gram = 0; i < image->nodes.count; i++) {
        const uint32_t count = nodes[i].globs.count;
        nodes[i].globs = (struct policy_span){first_glob, 0};
        nodes[i].grams = (struct policy_span){first_gram, glob_index_size(count)};
        first_glob += count;
        first_gram += nodes[i].grams.count;
    }
    for (size_t i = 0; i < builder->globs.count; i++) {
        struct policy_span *span = &nodes[builder->globs.items[i].node].globs;
        globs[span->first + span->count++] = builder->globs.items[i].glob;
    }
    for (size_t i = 0; i < image->nodes.count; i++)
        glob_index_fill(builder->context, &nodes[i], globs, builder->parts.items,
                        section_of(image, image->text), section_of(image, image->grams));
}

/* Adds each node's rights to all nodes above it. Where one has them already, so have those above that. */
static void sum_subtrees(struct policy *image)
{
    struct policy_node *nodes = section_of(image, image->nodes);
    const struct policy_glob *globs = section_of(image, image->globs);
    for (size_t i = 1; i < image->nodes.count; i++) {
        struct policy_effect sum = nodes[i].effect;
        for (uint32_t j = 0; j < nodes[i].globs.count; j++)
            effect_add(&sum, &globs[nodes[i].globs.first + j].effect, true);
        const uint32_t grant = sum.grant | sum.grant_here;
        /* The root is its own parent, so this ends there at the latest. */
        for (struct policy_node *above = &nodes[nodes[i].parent];
             (grant & ~above->grant_below) != 0 || (sum.remove & ~above->remove_below) != 0;
             above = &nodes[above->parent]) {
            above->grant_below |= grant;
            above->remove_below |= sum.remove;
        }
    }
}

static struct compiled write_image(struct context *context, const struct builder *builder,
                                   const struct rules *rules)
{
    const filter_code filter = datagram_filter_compile(builder->context, rules);
    struct policy header = {.magic = POLICY_MAGIC,
                            .any = rules->any,
                            .resolves = rules->resolver_origin != NULL,
                            .hide_metadata = rules->hide_metadata};
    memcpy(header.families, &rules->families, sizeof header.families);
    const size_t size = lay_out(builder, filter.count, &header);
    struct policy *image = memcpy(allocate(context, size), &header, sizeof header);
    fill_section(image, image->slots, builder->trie.slots, sizeof(struct policy_slot));
    fill_section(image, image->parts, builder->parts.items, sizeof(struct policy_span));
    fill_section(image, image->addresses, builder->addresses.items, sizeof(struct policy_address));
    fill_section(image, image->datagram_filter, filter.items, sizeof(struct sock_filter));
    fill_section(image, image->redirects, builder->redirects.items, sizeof(struct policy_redirect));
    fill_section(image, image->calls, builder->calls.items, sizeof(struct policy_call));
    write_nodes_and_text(builder, image);
    write_globs(builder, image);
    sum_subtrees(image);
    return (struct compiled){image, size};
}

struct compiled compile_policy(struct context *context, const struct rules *rules)
{
    struct context scratch = {0};
    struct builder builder = {.context = &scratch, .trie = trie_make(&scratch, rules->paths.count)};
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
    const struct compiled compiled = write_image(context, &builder, rules);
    context_free(&scratch);
    return compiled;
}

const struct policy *compile_one(struct context *context, struct path_rule rule)
{
    rule.subject = 0;
    return compile_policy(context, &(struct rules){.paths = {&rule, 1, 1}}).policy;
}
