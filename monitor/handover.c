/* Encodes and decodes the string that handover.h describes. */
#include "monitor/handover.h"

#include "runtime/format.h"
#include "runtime/string.h"

#define ENCODED_SIZE (2 * sizeof(struct handover))

/* The digits are 'a' to 'p', which need no table. */
void handover_write(char *text, const char *path, struct handover *handover)
{
    const uint8_t *bytes = (const uint8_t *)handover;
    handover->path_length = (uint32_t)strlen(path);
    text += format(text, sizeof HANDOVER + handover->path_length + 1, HANDOVER "%s:", path);
    for (size_t i = 0; i < sizeof *handover; i++) {
        *text++ = (char)('a' + (bytes[i] >> 4));
        *text++ = (char)('a' + (bytes[i] & 15));
    }
    *text = '\0';
}

const char *handover_read(char *start, char *end, struct handover *handover)
{
    uint8_t *bytes = (uint8_t *)handover;
    char *colon = end - 1;
    handover->fd = HANDOVER_FIRST;
    if (*colon != ':') {
        colon -= ENCODED_SIZE;
        for (size_t i = 0; i < sizeof *handover; i++)
            bytes[i] = (uint8_t)((colon[1 + 2 * i] - 'a') << 4 | (colon[2 + 2 * i] - 'a'));
        if (colon - handover->path_length - strlen(HANDOVER) != start)
            return NULL;
    }
    *colon = '\0';
    return strncmp(start, HANDOVER, strlen(HANDOVER)) == 0 ? start + strlen(HANDOVER) : NULL;
}
