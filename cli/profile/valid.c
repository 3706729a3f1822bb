#include "cli/profile/valid.h"

#include "policy/layout.h"

#include <linux/filter.h>

static bool section_fits(struct policy_span section, size_t item_size, size_t image_size)
{
    return section.first % sizeof(uint32_t) == 0 &&
           section.first + (uint64_t)section.count * item_size <= image_size;
}

static bool span_fits(struct policy_span span, struct policy_span section)
{
    return (uint64_t)span.first + span.count <= section.count;
}

static bool sections_fit(const struct policy *policy, size_t size)
{
    return section_fits(policy->nodes, sizeof(struct policy_node), size) &&
           section_fits(policy->slots, sizeof(struct policy_slot), size) &&
           section_fits(policy->globs, sizeof(struct policy_glob), size) &&
           section_fits(policy->grams, sizeof(struct policy_gram), size) &&
           section_fits(policy->parts, sizeof(struct policy_span), size) &&
           section_fits(policy->addresses, sizeof(struct policy_address), size) &&
           section_fits(policy->datagram_filter, sizeof(struct sock_filter), size) &&
           section_fits(policy->redirects, sizeof(struct policy_redirect), size) &&
           section_fits(policy->calls, sizeof(struct policy_call), size) &&
           section_fits(policy->text, 1, size);
}

static bool text_valid(const struct policy *policy)
{
    return policy->text.count > 0 && *policy_text(policy, policy->text.count - 1) == '\0';
}

static bool index_valid(const struct policy *policy, const struct policy_node *node)
{
    if (node->indexed > node->globs.count || !span_fits(node->grams, policy->grams))
        return false;
    const struct policy_gram *table = POLICY_SECTION(policy, struct policy_gram, grams) + node->grams.first;
    bool has_free = node->indexed == 0;
    for (uint32_t i = 0; i < node->grams.count; i++) {
        if (table[i].glob > node->globs.count)
            return false;
        has_free = has_free || table[i].glob == 0;
    }
    return has_free && (node->grams.count & (node->grams.count - 1)) == 0;
}

static bool nodes_valid(const struct policy *policy)
{
    const struct policy_node *nodes = POLICY_SECTION(policy, struct policy_node, nodes);
    for (uint32_t i = 0; i < policy->nodes.count; i++)
        if ((uint64_t)nodes[i].name.first + nodes[i].name.count + nodes[i].tail > policy->text.count ||
            !span_fits(nodes[i].globs, policy->globs) || nodes[i].effect.origin >= policy->text.count ||
            !index_valid(policy, &nodes[i]))
            return false;
    return policy->nodes.count > 0;
}

static bool slots_valid(const struct policy *policy)
{
    const struct policy_slot *slots = POLICY_SECTION(policy, struct policy_slot, slots);
    bool has_free = false;
    for (uint32_t i = 0; i < policy->slots.count; i++) {
        if (slots[i].node >= policy->nodes.count)
            return false;
        has_free = has_free || slots[i].node == 0;
    }
    return has_free && (policy->slots.count & (policy->slots.count - 1)) == 0;
}

static bool globs_valid(const struct policy *policy)
{
    const struct policy_glob *globs = POLICY_SECTION(policy, struct policy_glob, globs);
    for (uint32_t i = 0; i < policy->globs.count; i++)
        if (!span_fits(globs[i].parts, policy->parts) || globs[i].parts.count > GLOB_MAX_PARTS ||
            globs[i].effect.origin >= policy->text.count)
            return false;
    const struct policy_span *parts = POLICY_SECTION(policy, struct policy_span, parts);
    for (uint32_t i = 0; i < policy->parts.count; i++)
        /* policy_may_tell reads the first byte even of an empty part. */
        if (!span_fits(parts[i], policy->text) || parts[i].first == policy->text.count)
            return false;
    return true;
}

static bool addresses_valid(const struct policy *policy)
{
    const struct policy_address *rules = POLICY_SECTION(policy, struct policy_address, addresses);
    for (uint32_t i = 0; i < policy->addresses.count; i++)
        if (rules[i].prefix > 8 * sizeof rules[i].address || !span_fits(rules[i].name, policy->text))
            return false;
    return true;
}

static bool redirects_valid(const struct policy *policy)
{
    const struct policy_redirect *redirects = POLICY_SECTION(policy, struct policy_redirect, redirects);
    for (uint32_t i = 0; i < policy->redirects.count; i++)
        if (!span_fits(redirects[i].source, policy->text) || redirects[i].target >= policy->text.count)
            return false;
    return true;
}

static bool calls_valid(const struct policy *policy)
{
    const struct policy_call *calls = POLICY_SECTION(policy, struct policy_call, calls);
    for (uint32_t i = 0; i < policy->calls.count; i++)
        if (calls[i].origin >= policy->text.count)
            return false;
    return true;
}

bool policy_valid(const void *image, size_t size)
{
    const struct policy *policy = image;
    return size >= sizeof *policy && policy->magic == POLICY_MAGIC && sections_fit(policy, size) &&
           text_valid(policy) && nodes_valid(policy) && slots_valid(policy) && globs_valid(policy) &&
           addresses_valid(policy) && redirects_valid(policy) && calls_valid(policy);
}
