/* YAML text as a tree in which each value has its line and column. Input past a limit is refused as soon as
 * it is met. */
#ifndef LZBOX_CLI_PROFILE_DOCUMENT_H
#define LZBOX_CLI_PROFILE_DOCUMENT_H

#include "cli/base/context.h"

#define DOCUMENT_MAX_MIB 4U /* of the file, and of its values once aliases are expanded */
#define DOCUMENT_MAX_SIZE ((size_t)DOCUMENT_MAX_MIB << 20)
#define DOCUMENT_MAX_DEPTH 16U
#define DOCUMENT_MAX_KEYS 1024U /* in one mapping */
#define DOCUMENT_MAX_ANCHORS 1024U

enum value_kind { VALUE_EMPTY, VALUE_TEXT, VALUE_LIST, VALUE_MAPPING };

struct value {
    enum value_kind kind;
    struct origin origin;
    const char *text;              /* as written, also for VALUE_EMPTY; "" for a list or a mapping */
    bool plain;                    /* written without quotes */
    bool flow;                     /* a list or a mapping between brackets or braces */
    uint32_t end_line, end_column; /* just after the value; not exact for a list or a mapping without those */
    LIST_OF(const struct value *)
    children; /* of a mapping: key, value, key, value; the keys are distinct texts */
};

/* `file` gives the name and the folder of every origin. Returns NULL on an error. */
const struct value *document_parse(struct context *context, const struct origin *file, const char *text,
                                   size_t length);

/* The value under that key of a mapping, or NULL. */
const struct value *document_member(const struct value *mapping, const char *key);

#endif
