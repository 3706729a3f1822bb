#include "cli/profile/amend.h"

#include "cli/base/tally.h"
#include "cli/profile/document.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct origin nowhere = {.name = "the profile", .folder = "/"};

/* The deepest value on the way to the list that the text has, and the keys that are missing below it. */
struct position {
    const struct value *value, *key; /* the key is NULL for the whole document */
    const char *missing[2];
    size_t missing_count;
    bool in_flow; /* the value stands between brackets or braces */
};

/* YAML counts columns in characters. */
static size_t offset_of(const char *text, uint32_t line, uint32_t column)
{
    const char *at = text + (strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
    for (uint32_t i = 1; i < line && *at != '\0'; at++)
        i += *at == '\n';
    for (uint32_t i = 1; i < column && *at != '\0'; i++)
        for (at++; (*at & 0xc0) == 0x80;)
            at++;
    return (size_t)(at - text);
}

static size_t start_of(const char *text, const struct value *value)
{
    return offset_of(text, value->origin.line, value->origin.column);
}

static size_t end_of(const char *text, const struct value *value)
{
    return offset_of(text, value->end_line, value->end_column);
}

static const struct value *last_leaf(const struct value *value)
{
    while (value->children.count > 0 && !value->flow)
        value = value->children.items[value->children.count - 1];
    return value;
}

/* Where the line after a value starts, past the items that are comments. */
static size_t line_after(const char *text, const struct value *value)
{
    size_t at = offset_of(text, last_leaf(value)->end_line + 1, 1);
    while (text[at] == ' ' && strncmp(text + at + strspn(text + at, " "), "# - ", 4) == 0)
        at += offset_of(text + at, 2, 1);
    return at;
}

static struct position find_list(const struct value *root, const struct amendment *amendment)
{
    struct position position = {root, .missing = {amendment->section, amendment->key},
                                .missing_count = amendment->key != NULL ? 2 : 1};
    for (size_t i = 0; position.missing_count > 0 && position.value->kind == VALUE_MAPPING &&
                       i < position.value->children.count;) {
        const struct value *mapping = position.value;
        if (strcmp(mapping->children.items[i]->text, position.missing[0]) != 0) {
            i += 2;
            continue;
        }
        position = (struct position){mapping->children.items[i + 1],
                                     mapping->children.items[i],
                                     {position.missing[1]},
                                     position.missing_count - 1,
                                     mapping->flow};
        i = 0;
    }
    return position;
}

static void put(struct context *context, text_buffer *buffer, const char *text)
{
    append_text(context, buffer, text, strlen(text));
}

const char *list_item_line(struct context *context, const struct list_item *item, int indent)
{
    return format(context, "%*s%s- %s%s%s\n", indent, "", item->disabled ? "# " : "", item->text,
                  item->comment != NULL ? "  # " : "", item->comment != NULL ? item->comment : "");
}

static const char *as_block(struct context *context, const struct position *position,
                            const struct amendment *amendment, int indent)
{
    text_buffer text = {0};
    for (size_t i = 0; i < position->missing_count; i++, indent += 2)
        put(context, &text, format(context, "%*s%s:\n", indent, "", position->missing[i]));
    for (size_t i = 0; i < amendment->items.count; i++)
        put(context, &text, list_item_line(context, &amendment->items.items[i], indent));
    return text.items;
}

/* The items with commas between them. A flow has no room for comments. */
static const char *as_flow(struct context *context, const struct amendment *amendment)
{
    string_list texts = {0};
    for (size_t i = 0; i < amendment->items.count; i++)
        if (!amendment->items.items[i].disabled)
            APPEND(context, &texts, amendment->items.items[i].text);
    return join_texts(context, &texts, ", ");
}

static const char *replace(struct context *context, const char *text, size_t start, size_t end,
                           const char *added)
{
    return format(context, "%.*s%s%s", (int)start, text, added, text + end);
}

static const char *add_lines(struct context *context, const char *text, size_t at, const char *lines)
{
    return replace(context, text, at, at,
                   format(context, "%s%s", at > 0 && text[at - 1] != '\n' ? "\n" : "", lines));
}

static const char *add_in_flow(struct context *context, const char *text, const struct position *position,
                               const char *added)
{
    const struct value *value = position->value;
    const size_t start = start_of(text, value);
    const size_t end = end_of(text, value);
    if (value->kind == VALUE_TEXT)
        return replace(context, text, start, end,
                       format(context, "[%.*s, %s]", (int)(end - start), text + start, added));
    if (position->missing_count > 0)
        added = format(context, "%s: [%s]", position->missing[position->missing_count - 1], added);
    if (position->missing_count > 1)
        added = format(context, "%s: {%s}", position->missing[0], added);
    if (value->children.count == 0)
        return replace(context, text, start, end,
                       format(context, position->missing_count > 0 ? "%s{%s}" : "%s[%s]",
                              start == end ? " " : "", added));
    const size_t after = end_of(text, value->children.items[value->children.count - 1]);
    return replace(context, text, after, after, format(context, ", %s", added));
}

static const char *add(struct context *context, const char *text, const struct position *position,
                       const struct amendment *amendment)
{
    const struct value *value = position->value;
    if (value->flow || position->in_flow || *value->text != '\0') {
        const char *items = as_flow(context, amendment);
        return *items != '\0' ? add_in_flow(context, text, position, items) : text;
    }
    if (position->key == NULL)
        return add_lines(context, text, strlen(text), as_block(context, position, amendment, 0));
    const bool empty = value->kind == VALUE_EMPTY;
    const int indent = (int)(empty ? position->key->origin.column + 2 : value->origin.column) - 1;
    return add_lines(context, text, line_after(text, empty ? position->key : value),
                     as_block(context, position, amendment, indent));
}

static size_t count_texts(const struct value *value)
{
    size_t count = value->kind == VALUE_TEXT;
    for (size_t i = 0; i < value->children.count; i++)
        count += count_texts(value->children.items[i]);
    return count;
}

static struct amendment without_known(struct context *context, const char *text,
                                      const struct position *position, const struct amendment *amendment)
{
    struct amendment fresh = {amendment->section, .key = amendment->key};
    struct tally known = {0};
    const struct value *list = position->value;
    for (size_t i = 0; position->missing_count == 0 && i <= list->children.count; i++)
        ++*tally_of(context, &known, (i < list->children.count ? list->children.items[i] : list)->text);
    for (size_t i = 0; i < amendment->items.count; i++) {
        const struct list_item *item = &amendment->items.items[i];
        const struct value *parsed = document_parse(context, &nowhere, item->text, strlen(item->text));
        const bool is_known = item->disabled
                                  ? strstr(text, format(context, "# - %s  #", item->text)) != NULL
                                  : parsed != NULL && ++*tally_of(context, &known, parsed->text) > 1;
        if (!is_known)
            APPEND(context, &fresh.items, *item);
    }
    return fresh;
}

/* The result is parsed again, and must have gained just the new items and keys, at the right place. */
const char *profile_amend(struct context *context, const char *text, const struct amendment *amendment)
{
    const struct value *root = document_parse(context, &nowhere, text, strlen(text));
    if (root == NULL)
        return NULL;
    const struct position position = find_list(root, amendment);
    const struct amendment fresh = without_known(context, text, &position, amendment);
    const char *amended = fresh.items.count > 0 ? add(context, text, &position, &fresh) : text;
    if (amended == text)
        return text;
    const struct value *result = document_parse(context, &nowhere, amended, strlen(amended));
    if (result == NULL)
        return NULL;
    size_t added = 0;
    for (size_t i = 0; i < fresh.items.count; i++)
        added += !fresh.items.items[i].disabled;
    const struct position now = find_list(result, amendment);
    const size_t before = position.missing_count == 0 ? count_texts(position.value) : 0;
    return now.missing_count == 0 && count_texts(now.value) == before + added &&
                   count_texts(result) == count_texts(root) + added + position.missing_count
               ? amended
               : NULL;
}
