#include "cli/profile/document.h"

#include "cli/profile/syntax_error.h"

#include <string.h>

struct anchor {
    const char *name;
    const struct value *value;
    size_t size;
};

struct parser {
    struct context *context;
    const struct origin *file;
    const char *text;
    size_t length;
    yaml_parser_t yaml;
    yaml_event_t event;
    LIST_OF(struct anchor) anchors;
    size_t size; /* of the values so far, with aliases expanded: their text and one byte each */
};

static bool advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(&parser->yaml, &parser->event))
        return true;
    set_syntax_error(parser->context, parser->file, &parser->yaml, parser->text, parser->length);
    return false;
}

static struct origin here(const struct parser *parser)
{
    struct origin origin = *parser->file;
    origin.line = (uint32_t)parser->event.start_mark.line + 1;
    origin.column = (uint32_t)parser->event.start_mark.column + 1;
    return origin;
}

static bool count_size(struct parser *parser, const struct origin *origin, size_t size)
{
    parser->size += size;
    return parser->size <= DOCUMENT_MAX_SIZE ||
           FAIL(parser->context, origin, "aliases expand the profile past the limit of %u MiB",
                DOCUMENT_MAX_MIB);
}

/* An anchor is known only once its value has ended, so no value can hold itself. */
static bool read_alias(struct parser *parser, const struct value **result)
{
    const struct origin origin = here(parser);
    const char *name = (const char *)parser->event.data.alias.anchor;
    for (size_t i = parser->anchors.count; i-- > 0;) {
        const struct anchor *anchor = &parser->anchors.items[i];
        if (strcmp(anchor->name, name) == 0) {
            *result = anchor->value;
            return count_size(parser, &origin, anchor->size);
        }
    }
    return FAIL(parser->context, &origin, "unknown alias '*%s'; put quotes around a pattern", name);
}

static bool is_null(const char *text)
{
    return *text == '\0' || strcmp(text, "~") == 0 || strcmp(text, "null") == 0 ||
           strcmp(text, "Null") == 0 || strcmp(text, "NULL") == 0;
}

static bool read_scalar(struct parser *parser, struct value *value)
{
    const yaml_event_t *event = &parser->event;
    const size_t length = event->data.scalar.length;
    value->text = copy_text(parser->context, (const char *)event->data.scalar.value, length);
    value->plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    value->kind = value->plain && is_null(value->text) ? VALUE_EMPTY : VALUE_TEXT;
    if (strlen(value->text) != length)
        return FAIL(parser->context, &value->origin, "a value cannot hold a NUL");
    /* Text that is pasted from a web page has no-break spaces, which YAML does not take for spaces. */
    if (value->plain && strstr(value->text, "\u00a0") != NULL)
        return FAIL(parser->context, &value->origin,
                    "a no-break space stands here; use a plain space, or quotes");
    /* YAML would join the lines with spaces, and two rules would become one that matches nothing. */
    if (value->plain && length > 0 && event->end_mark.line > event->start_mark.line &&
        strchr(value->text, ' ') != NULL)
        return FAIL(parser->context, &value->origin,
                    "this value runs over several lines; is a '- ', a comma or a colon missing?");
    return count_size(parser, &value->origin, length);
}

static bool check_key(struct context *context, const struct value *mapping, const struct value *key)
{
    if (key->kind != VALUE_TEXT)
        return FAIL(context, &key->origin, "a key must be a string");
    if (mapping->children.count / 2 >= DOCUMENT_MAX_KEYS)
        return FAIL(context, &key->origin, "a mapping is past the limit of %u keys", DOCUMENT_MAX_KEYS);
    for (size_t i = 0; i < mapping->children.count; i += 2) {
        const struct value *earlier = mapping->children.items[i];
        if (strcmp(earlier->text, key->text) == 0)
            return FAIL(context, &key->origin, "duplicate key '%s', first given on line %u", key->text,
                        earlier->origin.line);
    }
    return true;
}

static bool read_value(struct parser *parser, uint32_t depth, const struct value **result);

static bool read_children(struct parser *parser, uint32_t depth, struct value *value)
{
    value->kind = parser->event.type == YAML_MAPPING_START_EVENT ? VALUE_MAPPING : VALUE_LIST;
    value->flow = value->kind == VALUE_MAPPING
                      ? parser->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                      : parser->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    if (depth >= DOCUMENT_MAX_DEPTH)
        return FAIL(parser->context, &value->origin, "nesting is past the limit of %u levels",
                    DOCUMENT_MAX_DEPTH);
    while (advance(parser)) {
        if (parser->event.type == YAML_MAPPING_END_EVENT || parser->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        const bool is_key = value->kind == VALUE_MAPPING && value->children.count % 2 == 0;
        const struct value *child = NULL;
        if (!read_value(parser, depth + 1, &child) || (is_key && !check_key(parser->context, value, child)))
            return false;
        APPEND(parser->context, &value->children, child);
    }
    return false;
}

struct properties {
    const yaml_char_t *anchor, *tag;
};

static struct properties properties_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (struct properties){event->data.scalar.anchor, event->data.scalar.tag};
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (struct properties){event->data.sequence_start.anchor, event->data.sequence_start.tag};
    return (struct properties){event->data.mapping_start.anchor, event->data.mapping_start.tag};
}

static bool add_anchor(struct parser *parser, struct anchor anchor)
{
    if (parser->anchors.count >= DOCUMENT_MAX_ANCHORS)
        return FAIL(parser->context, &anchor.value->origin, "the profile is past the limit of %u anchors",
                    DOCUMENT_MAX_ANCHORS);
    APPEND(parser->context, &parser->anchors, anchor);
    return true;
}

/* Starts at the value's first event, and stops at its last. */
static bool read_value(struct parser *parser, uint32_t depth, const struct value **result)
{
    if (parser->event.type == YAML_ALIAS_EVENT)
        return read_alias(parser, result);
    struct value *value = allocate(parser->context, sizeof *value);
    *value = (struct value){.origin = here(parser), .text = ""};
    *result = value;

    const struct properties properties = properties_of(&parser->event);
    if (properties.tag != NULL)
        return FAIL(parser->context, &value->origin,
                    "YAML tags are not supported; put quotes around a value that starts with '!'");
    const char *anchor = properties.anchor != NULL ? format(parser->context, "%s", properties.anchor) : NULL;
    const size_t size_before = parser->size++;
    const bool read = parser->event.type == YAML_SCALAR_EVENT ? read_scalar(parser, value)
                                                              : read_children(parser, depth, value);
    value->end_line = (uint32_t)parser->event.end_mark.line + 1;
    value->end_column = (uint32_t)parser->event.end_mark.column + 1;
    return read &&
           (anchor == NULL || add_anchor(parser, (struct anchor){anchor, value, parser->size - size_before}));
}

static bool read_stream(struct parser *parser, const struct value **root)
{
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct value *value = NULL;
        if (!advance(parser) || !read_value(parser, 0, &value))
            return false;
        if (value->kind == VALUE_EMPTY)
            continue;
        if ((*root)->kind != VALUE_EMPTY)
            return FAIL(parser->context, &value->origin,
                        "a profile is one YAML document; remove the '---' above");
        *root = value;
    }
    return false;
}

const struct value *document_member(const struct value *mapping, const char *key)
{
    for (size_t i = 0; i < mapping->children.count; i += 2)
        if (strcmp(mapping->children.items[i]->text, key) == 0)
            return mapping->children.items[i + 1];
    return NULL;
}

const struct value *document_parse(struct context *context, const struct origin *file, const char *text,
                                   size_t length)
{
    static const struct value empty = {.kind = VALUE_EMPTY, .text = ""};
    struct parser parser = {.context = context, .file = file, .text = text, .length = length};
    if (length > DOCUMENT_MAX_SIZE) {
        set_error(context, file, "the profile is past the limit of %u MiB", DOCUMENT_MAX_MIB);
        return NULL;
    }
    if (!yaml_parser_initialize(&parser.yaml)) {
        set_error(context, file, "out of memory");
        return NULL;
    }
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text, length);
    const struct value *root = &empty;
    const bool read = read_stream(&parser, &root);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return read ? root : NULL;
}
