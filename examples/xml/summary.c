/* A wrapper around expat, with an overflow on purpose. It is the same code in the plain build and in the
 * domain. */
#include "summary.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

struct state {
    struct summary *summary;
    uint8_t icon[32];
    void (*on_icon)(struct state *state);
};

static void sum_icon(struct state *state)
{
    for (size_t i = 0; i < sizeof state->icon; i++)
        state->summary->icon_sum += state->icon[i];
}

/* THE BUG: an icon of more than 32 bytes overwrites `on_icon`. */
__attribute__((noinline)) static void decode(uint8_t *to, const char *hex)
{
    for (; hex[0] != '\0' && hex[1] != '\0'; hex += 2)
        *to++ = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
}

static void on_element(void *data, const char *name, const char **attributes)
{
    struct state *state = data;
    state->summary->elements++;
    if (strcmp(name, "icon") == 0 && attributes[0] != NULL) {
        decode(state->icon, attributes[1]);
        state->on_icon(state);
    }
}

static void on_text(void *data, const char *text, int length)
{
    (void)text;
    ((struct state *)data)->summary->text_bytes += (uint64_t)length;
}

long summarize(const char *document, size_t size, struct summary *summary)
{
    struct state state = {.summary = summary, .on_icon = sum_icon};
    XML_Parser parser = XML_ParserCreate(NULL);
    if (parser == NULL)
        return 1;
    *summary = (struct summary){0};
    XML_SetUserData(parser, &state);
    XML_SetStartElementHandler(parser, on_element);
    XML_SetCharacterDataHandler(parser, on_text);
    const enum XML_Status status = XML_Parse(parser, document, (int)size, XML_TRUE);
    XML_ParserFree(parser);
    return status != XML_STATUS_OK;
}
