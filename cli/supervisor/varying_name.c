#include "cli/supervisor/varying_name.h"

#include "policy/advice.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define RANDOM_LEAST 6 /* letters, as from mkstemp */
#define RANDOM_USUAL 8 /* as from Python */
#define RANDOM_OF_MKTEMP 10
#define PREFIX_KEPT 3  /* as in "tmp" and "sed" */
#define NUMBER_LEAST 4 /* digits inside a name that make it a numbered one */
#define HEX_LEAST 8
#define UUID_LENGTH 36
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

const char *proposal_literal(struct context *context, const char *name, size_t length)
{
    const size_t size = 4 * length + 1;
    char *text = allocate(context, size);
    advice_pattern(text, size, name, length);
    return text;
}

struct run {
    size_t start, length;
};

static struct run uuid_part(const char *name)
{
    for (const char *at = name; *at != '\0'; at++)
        if (strspn(at, HEX_DIGITS "-") >= UUID_LENGTH && fnmatch("????????"
                                                                 "-????"
                                                                 "-????"
                                                                 "-????"
                                                                 "-*",
                                                                 at, 0) == 0)
            return (struct run){(size_t)(at - name), UUID_LENGTH};
    return (struct run){0};
}

/* The last run of letters that is long enough, less a prefix that stands right before the random ones. */
static struct run random_part(const char *name)
{
    struct run run = uuid_part(name);
    if (run.length > 0)
        return run;
    for (size_t at = 0, length = 0; name[at] != '\0'; at += length > 0 ? length : 1) {
        for (length = 0; isalnum((uint8_t)name[at + length]) || name[at + length] == '_';)
            length++;
        if (length >= RANDOM_LEAST)
            run = (struct run){at, length};
    }
    const char *text = name + run.start;
    const size_t word = strspn(text, LOWER_CASE);
    if (run.length == 0 || strspn(text, HEX_DIGITS) >= run.length)
        return run;
    if (word < run.length && strspn(text + word, DIGITS) == run.length - word &&
        run.length - word > RANDOM_LEAST)
        return (struct run){run.start + word, run.length - word}; /* as from Go and Java */
    if (run.start > 1)
        return run;
    /* Where the random letters start is unknown, and a pattern that keeps one of them fails in the next run.
     */
    const bool has_prefix = run.length > RANDOM_USUAL && word >= PREFIX_KEPT &&
                            (run.length != RANDOM_OF_MKTEMP || strncmp(text, "tmp", PREFIX_KEPT) == 0);
    const size_t prefix = has_prefix ? PREFIX_KEPT : 0;
    return (struct run){run.start + prefix, run.length - prefix};
}

/* A word has at most a capital at its start and a short number at its end. */
static bool reads_like_word(const char *text, size_t length)
{
    size_t at = isupper((uint8_t)*text) ? 1 : 0;
    at += strspn(text + at, LOWER_CASE "_");
    const size_t digits = strspn(text + at, DIGITS);
    return at >= length || (at + digits >= length && digits < 4);
}

bool name_is_temporary(const char *name, enum creation creation)
{
    const struct run run = random_part(name);
    const bool says_so = strstr(name, "tmp") != NULL || strstr(name, "temp") != NULL;
    if (run.length == 0 || creation == NOT_CREATED)
        return false;
    /* Pid files and lock files are made in the same way as temporary ones. */
    if ((fnmatch("*.pid", name, 0) == 0 || fnmatch("*.lock", name, 0) == 0) &&
        reads_like_word(name + run.start, run.length))
        return false;
    if (creation == CREATED_AS_MKSTEMP || run.length == UUID_LENGTH ||
        (creation == CREATED_PRIVATE && strncmp(name, "tmp", 3) == 0))
        return true;
    if (creation == CREATED_PRIVATE)
        return strspn(name + run.start, LOWER_CASE "_") < run.length;
    return (says_so || creation == CREATED_EXCLUSIVELY) && !reads_like_word(name + run.start, run.length);
}

const char *name_temporary_pattern(struct context *context, const char *name)
{
    const struct run run = random_part(name);
    const char *rest = name + run.start + run.length;
    const bool is_number = strspn(name + run.start, DIGITS) == run.length && run.length != RANDOM_LEAST;
    const char *wildcards = is_number ? "*" : memset(allocate(context, run.length + 1), '?', run.length);
    return format(context, "%s%s%s", proposal_literal(context, name, run.start),
                  is_number && run.start == 0 ? ANY_NUMBER : wildcards,
                  proposal_literal(context, rest, strlen(rest)));
}

/* The length of the number that starts here. It is hexadecimal only if it is long and has a digit. */
static size_t number_length(const char *text)
{
    const size_t hex = strspn(text, HEX_DIGITS);
    return hex >= HEX_LEAST && strcspn(text, DIGITS) < hex ? hex : strspn(text, DIGITS);
}

bool name_is_numbered(const char *name)
{
    const size_t first = number_length(name);
    if (first > 0 && strchr("._-", name[first]) != NULL)
        return true;
    for (const char *at = name; *at != '\0'; at++)
        if (number_length(at) >= NUMBER_LEAST)
            return true;
    return false;
}

const char *name_series_pattern(struct context *context, const char *name)
{
    const char *start = name;
    while (*start != '\0' && number_length(start) == 0)
        start++;
    if (*start == '\0')
        return NULL;
    /* What follows the last number is kept. A digit after a letter, as in ".mp4", is part of a word. */
    const char *end = start + number_length(start);
    for (const char *at = end; *at != '\0'; at++)
        if (number_length(at) > 0 && (!isalpha((uint8_t)at[-1]) || number_length(at) >= NUMBER_LEAST))
            end = at + number_length(at) > end ? at + number_length(at) : end;
    const bool is_hex = number_length(start) > strspn(start, DIGITS);
    return format(context, "%s%s%s", proposal_literal(context, name, (size_t)(start - name)),
                  is_hex ? "[0-9a-fA-F]*" : ANY_NUMBER, proposal_literal(context, end, strlen(end)));
}

const char *name_random_pattern(struct context *context, const char *name)
{
    size_t start = 0;
    size_t longest = 0;
    for (size_t at = 0, length = 0; name[at] != '\0'; at += length > 0 ? length : 1) {
        for (length = 0; isalnum((uint8_t)name[at + length]);)
            length++;
        if (length >= longest) {
            start = at;
            longest = length;
        }
    }
    if (longest < RANDOM_LEAST || strspn(name + start, DIGITS) == longest)
        return NULL;
    const char *rest = name + start + longest;
    return format(context, "%s%s%s", proposal_literal(context, name, start),
                  (char *)memset(allocate(context, longest + 1), '?', longest),
                  proposal_literal(context, rest, strlen(rest)));
}
