/* Encodes and decodes the string that handover.h describes. */
#include "monitor/calls/handover.h"

#include "runtime/format.h"
#include "runtime/string.h"

#define ENCODED_SIZE (2 * sizeof(struct handover))

/* The digits are 'a' to 'p', which need no table. Returns the end of the text. */
static char *encode(char *text, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        *text++ = (char)('a' + (bytes[i] >> 4));
        *text++ = (char)('a' + (bytes[i] & 15));
    }
    return text;
}

static void decode(uint8_t *bytes, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((text[2 * i] - 'a') << 4 | (text[2 * i + 1] - 'a'));
}

void handover_write(char *text, const char *root, const char *path, struct handover *handover)
{
    handover->path_length = (uint32_t)strlen(path);
    handover->root_length = (uint32_t)strlen(root);
    text += format(text, HANDOVER_SIZE(handover->root_length + handover->path_length, 0),
                   HANDOVER "%s%s:", root, path);
    text = encode(text, handover->filters, handover->filters_size);
    *encode(text, (const uint8_t *)handover, sizeof *handover) = '\0';
}

const char *handover_read(char *start, char *end, struct handover *handover)
{
    char *colon = end - 1;
    handover->fd = HANDOVER_FIRST;
    handover->loader_fd = -1;
    if (*colon != ':') {
        decode((uint8_t *)handover, end - ENCODED_SIZE, sizeof *handover);
        colon -= ENCODED_SIZE + 2 * handover->filters_size;
        if (colon - handover->path_length - handover->root_length - strlen(HANDOVER) != start)
            return NULL;
        handover->filters = colon + 1;
        decode((uint8_t *)colon + 1, colon + 1, handover->filters_size);
    }
    *colon = '\0';
    return strncmp(start, HANDOVER, strlen(HANDOVER)) == 0 ? start + strlen(HANDOVER) : NULL;
}
