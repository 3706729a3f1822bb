#include "cli/profile/suggestion.h"

#include <ctype.h>
#include <string.h>

#define COMPARED 48 /* bytes of each name */

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t rows = strnlen(a, COMPARED);
    const size_t columns = strnlen(b, COMPARED);
    size_t cost[COMPARED + 1][COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *valid)
{
    const size_t distance = edit_distance(suggestion->wrong, valid);
    if (suggestion->nearest == NULL || distance < suggestion->distance) {
        suggestion->nearest = valid;
        suggestion->distance = distance;
    }
}

const char *suggestion_hint(struct context *context, const struct suggestion *suggestion)
{
    if (suggestion->nearest == NULL)
        return "";
    if (2 * suggestion->distance <= strlen(suggestion->wrong))
        return format(context, "; did you mean '%s'?", suggestion->nearest);
    return format(context, "; the nearest is '%s'", suggestion->nearest);
}
