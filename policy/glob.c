#include "policy/glob.h"

#include "policy/walk.h"

/* Above every sequence, so that a stray byte equals no character. */
#define STRAY_BYTE 0x80000000U

struct cursor {
    const char *at, *end;
};

static size_t sequence_length(uint8_t lead)
{
    if (lead >= 0xc2 && lead <= 0xdf)
        return 2;
    if (lead >= 0xe0 && lead <= 0xef)
        return 3;
    return lead >= 0xf0 && lead <= 0xf4 ? 4 : 1;
}

static uint32_t take_character(struct cursor *text)
{
    const uint8_t lead = (uint8_t)*text->at++;
    if (lead < 0x80)
        return lead;
    const size_t more = sequence_length(lead) - 1;
    if (more == 0 || more > (size_t)(text->end - text->at))
        return STRAY_BYTE | lead;
    uint32_t value = lead & (0x3fU >> more);
    for (size_t i = 0; i < more; i++) {
        const uint8_t byte = (uint8_t)text->at[i];
        if ((byte & 0xc0) != 0x80)
            return STRAY_BYTE | lead;
        value = value << 6 | (byte & 0x3fU);
    }
    text->at += more;
    /* The length is part of the value: an overlong form must not pass for the short one. */
    return (uint32_t)more << 24 | value;
}

static uint32_t take_literal(struct cursor *pattern)
{
    if (*pattern->at == '\\' && pattern->end - pattern->at > 1)
        pattern->at++;
    return take_character(pattern);
}

/* Starts after the opening bracket. A bracket that comes first is a member. */
static bool take_class(struct cursor *pattern, uint32_t character)
{
    const bool negated = pattern->at < pattern->end && (*pattern->at == '!' || *pattern->at == '^');
    if (negated)
        pattern->at++;
    bool member = false;
    while (pattern->at < pattern->end) {
        const uint32_t low = take_literal(pattern);
        uint32_t high = low;
        if (pattern->end - pattern->at > 1 && pattern->at[0] == '-' && pattern->at[1] != ']') {
            pattern->at++;
            high = take_literal(pattern);
        }
        member = member || (character >= low && character <= high);
        if (pattern->at < pattern->end && *pattern->at == ']') {
            pattern->at++;
            return member != negated;
        }
    }
    return false;
}

static bool take_one(struct cursor *pattern, uint32_t character)
{
    if (*pattern->at == '?') {
        pattern->at++;
        return true;
    }
    if (*pattern->at == '[') {
        pattern->at++;
        return take_class(pattern, character);
    }
    return take_literal(pattern) == character;
}

/* Only the latest star is ever retried: whatever an earlier one could swallow, the latest can too. */
bool glob_match_name(const char *pattern, size_t pattern_length, const char *name, size_t length)
{
    struct cursor wanted = {pattern, pattern + pattern_length};
    struct cursor text = {name, name + length};
    struct cursor retry = text;
    const char *after_star = NULL;
    while (text.at < text.end) {
        if (wanted.at < wanted.end && *wanted.at == '*') {
            after_star = ++wanted.at;
            retry = text;
        } else if (wanted.at == wanted.end || !take_one(&wanted, take_character(&text))) {
            if (after_star == NULL)
                return false;
            take_character(&retry);
            text = retry;
            wanted.at = after_star;
        }
    }
    while (wanted.at < wanted.end && *wanted.at == '*')
        wanted.at++;
    return wanted.at == wanted.end;
}

static uint64_t bit(uint32_t index)
{
    return UINT64_C(1) << index;
}

/* A ** may match no component at all. */
static uint64_t skip_double_stars(const struct policy_span *parts, uint32_t count, uint64_t states)
{
    for (uint32_t i = 0; i < count; i++)
        if ((states & bit(i)) != 0 && parts[i].count == 0)
            states |= bit(i + 1);
    return states;
}

static uint64_t step(const struct policy *policy, const struct policy_span *parts, uint32_t count,
                     uint64_t states, const char *name, size_t length)
{
    uint64_t next = 0;
    for (uint32_t i = 0; i < count; i++) {
        if ((states & bit(i)) == 0)
            continue;
        if (parts[i].count == 0)
            next |= bit(i);
        else if (glob_match_name(policy_text(policy, parts[i].first), parts[i].count, name, length))
            next |= bit(i + 1);
    }
    return skip_double_stars(parts, count, next);
}

struct glob_progress glob_run(const struct policy *policy, const struct policy_glob *glob, const char *path,
                              size_t length)
{
    const struct policy_span *parts = POLICY_SECTION(policy, struct policy_span, parts) + glob->parts.first;
    const uint32_t count = glob->parts.count;
    uint64_t states = skip_double_stars(parts, count, 1);
    uint64_t seen = states;
    for (size_t at = 0; at < length && states != 0;) {
        const size_t end = component_end(path, length, at + 1);
        states = step(policy, parts, count, states, path + at + 1, end - at - 1);
        seen |= states;
        at = end;
    }
    return (struct glob_progress){
        .pending = states & ~bit(count),
        .here = (states & bit(count)) != 0,
        .covered = (seen & bit(count)) != 0,
    };
}
